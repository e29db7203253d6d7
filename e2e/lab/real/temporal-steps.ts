import type { TimelineEvent } from '@/lib/views';
import type { Description } from '../controller/status';

/** A step of an all-at-once rollout, at the time that Temporal gives it. */
export interface TemporalStep {
  kind: 'registered' | 'current' | 'draining' | 'deprecated';
  buildId: string;
  at: number;
}

/** The resource's status cuts Temporal's times to the second. */
const TOLERANCE_MS = 1000;
const judgedKinds = ['registered', 'ramping', 'current', 'draining', 'deprecated'];
const drained = 2;

/** Temporal keeps only each build's latest steps, so a caller must collect these as the rollouts go. */
export function stepsIn(description: Description): TemporalStep[] {
  return (description.workerDeploymentInfo?.versionSummaries ?? []).flatMap((summary) => {
    const { deploymentVersion, createTime, lastCurrentTime, lastDeactivationTime, drainageInfo } = summary;
    const times = [
      ['registered', createTime],
      ['current', lastCurrentTime],
      ['draining', lastDeactivationTime],
      ['deprecated', drainageInfo?.status === drained ? drainageInfo.lastChangedTime : null],
    ] as const;
    return times.flatMap(([kind, time]) => {
      if (!time) return [];
      const at = Number(time.seconds) * 1000 + Math.floor((time.nanos ?? 0) / 1e6);
      return { kind, buildId: deploymentVersion?.buildId ?? '', at };
    });
  });
}

/** Pairs steps with events one to one, and describes what is left over on either side. */
export function mismatches(steps: TemporalStep[], events: TimelineEvent[]): string[] {
  const left = new Set(events.filter(({ kind }) => judgedKinds.includes(kind)));
  const missing = steps.flatMap(({ kind, buildId, at }) => {
    const event = [...left].find(
      (each) => each.kind === kind && each.buildId === buildId && Math.abs(Date.parse(each.at) - at) < TOLERANCE_MS,
    );
    return event && left.delete(event) ? [] : `${new Date(at).toISOString()} only in Temporal: ${buildId} ${kind}`;
  });
  return [...missing, ...[...left].map(({ at, summary }) => `${at} only in the timeline: ${summary}`)].sort();
}
