import { concat, named, type Phrase, say } from '../format/sentence';
import { plural } from '../format/text';
import { iso } from '../format/time';
import { runUrl } from '../links/temporal-ui';
import type { GateRun } from '../observation';
import { gateOutcome, hasFailed } from '../scene/gates';
import type { VersionMemory } from '../scene/memory';
import type { Scene, Version } from '../scene/scene';
import type { EventKind, TimelineEvent } from '../views';
import { isRetired } from '../views/health';
import { type KeyedEvent, summaryOf } from './event';

type Note = (
  kind: EventKind,
  key: string,
  summary: Phrase,
  told?: number | null,
  more?: Partial<TimelineEvent>,
) => void;

function noteGates(scene: Scene, version: Version, before: GateRun[], note: Note): void {
  for (const run of version.memory.gates) {
    const known = before.find(({ workflowId, runId }) => workflowId === run.workflowId && runId === run.runId);
    const gate = `Gate ${run.workflowType ?? scene.resource?.gateWorkflowType ?? 'workflow'} on ${run.taskQueue}`;
    const key = `${run.workflowId}/${run.runId}`;
    const more = { workflowId: run.workflowId, url: runUrl(scene.site, run) };
    if (known?.startedAt !== run.startedAt) note('gate-started', key, `${gate} starts`, run.startedAt, more);
    const isNews = known?.status !== run.status || known.closedAt !== run.closedAt || known.failure !== run.failure;
    if (run.status === 'Running' || !isNews) continue;
    const summary = `${gate} ${gateOutcome[run.status]}${run.failure ? `: ${run.failure}` : ''}`;
    note(hasFailed(run) ? 'gate-failed' : 'gate-passed', key, summary, run.closedAt, more);
  }
}

function noteScalers(
  { now }: Scene,
  { memory, phase, buildId }: Version,
  before: VersionMemory | undefined,
  note: Note,
): void {
  for (const { name, trouble, spells } of memory.scalers) {
    const was = before?.scalers.find((each) => each.name === name)?.trouble;
    if (!spells) continue;
    // Of spells that follow one another closely, the first has its two rows and the latest takes over two more.
    const key = `${name}/${spells.sinceAt}${spells.count > 1 ? '/latest' : ''}`;
    if (trouble && trouble.error !== was?.error) {
      const told = trouble.sinceAt === now ? null : trouble.sinceAt;
      const fails = spells.count > 1 ? `fails on and off, ${spells.count} times` : 'fails';
      note('scaler-error', key, say`The autoscaler of ${named(buildId)} ${fails}: ${trouble.error}`, told);
    }
    if (was && !trouble) note('scaler-recovered', key, say`The autoscaler of ${named(buildId)} works again`);
  }
  for (const { name } of before?.scalers ?? []) {
    if (memory.scalers.some((each) => each.name === name)) continue;
    const why = isRetired(phase) ? ' at sunset' : '';
    note('scaler-deleted', `${name}/${now}`, say`The autoscaler of ${named(buildId)} is deleted${why}`);
  }
}

function workersOf(version: Version): number | null {
  const judged = version.queues.filter((queue) => queue.state !== 'retired');
  const allPolled = judged.length > 0 && judged.every((queue) => queue.state === 'polling');
  return allPolled ? Math.min(...judged.map((queue) => queue.livePollers ?? 0)) : null;
}

function noteRampPollers(scene: Scene, version: Version, serial: number, note: Note): boolean {
  const sides = [version, scene.current].flatMap((each) => (each ? [{ ...each, workers: workersOf(each) }] : []));
  if (version.trafficUnknown || sides.some(({ workers }) => workers === null)) return false;
  const counts = sides.map(({ buildId, workers }) => say`${named(buildId)} has ${plural(workers ?? 0, 'worker')}`);
  note('pollers-active', String(serial), say`At ${version.traffic}%, every queue is polled: ${concat(counts, ', ')}`);
  return true;
}

/** What happened to a version besides its phases, from how its memory changed. */
export function recordMilestones(
  scene: Scene,
  version: Version,
  before: VersionMemory | undefined,
  watched: boolean,
): { pollersNoted: number | null; events: KeyedEvent[] } {
  const { buildId, memory, phase } = version;
  const events: KeyedEvent[] = [];
  const note: Note = (kind, key, summary, told = null, more = {}) => {
    const approximate = told === null && !watched;
    const event = { at: iso(told ?? scene.now), kind, buildId, ...summaryOf(summary), approximate, ...more };
    events.push({ key: `${kind}/${buildId}/${key}`, event });
  };

  if (memory.registeredAt !== null && !before?.registeredAt) {
    note('registered', '', say`Workers of ${named(buildId)} register with Temporal`, memory.registeredAt);
  }
  noteGates(scene, version, before?.gates ?? [], note);
  noteScalers(scene, version, before, note);
  if (memory.scaledDownAt !== undefined && before?.scaledDownAt === undefined) {
    const seenEarlierAt = memory.scaledDownAt < scene.now ? memory.scaledDownAt : null;
    note('scaled-down', String(scene.now), say`${named(buildId)} is scaled down to zero`, seenEarlierAt);
  }
  const step = memory.steps.at(-1);
  const isNewRampStep = step?.phase === 'ramping' && phase === 'ramping' && step.serial !== memory.pollersNoted;
  const noted = isNewRampStep && noteRampPollers(scene, version, step.serial, note);
  return { pollersNoted: noted ? step.serial : memory.pollersNoted, events };
}
