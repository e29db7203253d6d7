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
/** Temporal first gives the time when it began to create a version, and later the time when it had. */
const CREATION_MS = 10_000;
const judgedKinds = ['registered', 'ramping', 'current', 'draining', 'deprecated', 'unknown-stretch'];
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

/** The same for each reading of one step. */
export function keyOf({ kind, buildId, at }: TemporalStep): string {
  return JSON.stringify([kind, buildId, kind === 'registered' ? null : at]);
}

function matches({ kind, buildId, at }: TemporalStep, event: TimelineEvent): boolean {
  const earlyMs = at - Date.parse(event.at);
  const isOnTime = earlyMs > -TOLERANCE_MS && earlyMs < (kind === 'registered' ? CREATION_MS : TOLERANCE_MS);
  return event.kind === kind && event.buildId === buildId && isOnTime;
}

/** Pairs steps with events one to one, and describes what is left over on either side. */
export function mismatches(steps: TemporalStep[], events: TimelineEvent[]): string[] {
  const left = new Set(events.filter(({ kind }) => judgedKinds.includes(kind)));
  const missing = steps.flatMap((step) => {
    const { kind, buildId, at } = step;
    const event = [...left].find((each) => matches(step, each));
    return event && left.delete(event) ? [] : `${new Date(at).toISOString()} only in Temporal: ${buildId} ${kind}`;
  });
  return [...missing, ...[...left].map(({ at, summary }) => `${at} only in the timeline: ${summary}`)].sort();
}
