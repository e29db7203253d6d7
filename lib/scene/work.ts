import { sentence } from '../format/text';
import { HOUR, SECOND } from '../format/time';
import type { QueueType } from '../observation';
import { isServing } from '../views/health';
import { judgeWork, noWork, type WorkingBuild } from '../work/judge';
import type { WorkMemory } from '../work/memory-schema';
import type { Stretch } from '../work/stretch';
import { evidence, fresh, OVER_BUDGET } from './freshness';
import type { Step } from './memory';
import { listedHeartbeats } from './readings';
import type { Scene, Version } from './scene';

/** How long after a promotion the comparison stays open. */
const COMPARED_MS = HOUR;
/** A reading takes several calls, each of which may wait for the budget. */
const READING_MS = 10 * SECOND;
/** For a ramp whose share Temporal has forgotten, in a spec with no steps. */
const LIKELY_RAMP = 50;

export function queueNames({ memory }: Version, type: QueueType): string[] {
  return memory.queues.filter((queue) => queue.type === type).map(({ name }) => name);
}

/** The steps since the version last began to get traffic. */
function spellOf({ memory: { steps } }: Version): Step[] {
  const isServed = ({ phase, percentage }: Step): boolean =>
    phase === 'current' || (phase === 'ramping' && percentage !== 0);
  // A ramp that was set to 0% is still the same spell, until it is raised again.
  const end = steps.findLastIndex((step) => step.phase !== 'ramping' || step.percentage !== 0) + 1;
  const served = steps.slice(0, end);
  return served.slice(served.findLastIndex((step) => !isServed(step)) + 1);
}

function lastCurrentAt({ memory }: Version): number {
  return memory.steps.findLast(({ phase }) => phase === 'current')?.at ?? 0;
}

export function stretchOf({ versions, current, resource, now }: Scene): Stretch | null {
  const version = versions.find((each) => each.phase === 'ramping' && spellOf(each).length > 0) ?? current;
  const last = version && spellOf(version).at(-1);
  if (!version || last?.phase !== version.phase) return null;
  const promotedAt = version === current ? last.at : null;
  if (promotedAt !== null && now - promotedAt > COMPARED_MS) return null;
  const [against] = versions
    .filter((other) => other !== version && lastCurrentAt(other) > 0)
    .sort((a, b) => lastCurrentAt(b) - lastCurrentAt(a));
  if (!against) return null;
  // For a build that has come back, Temporal also tells when it had its very first traffic.
  const spell = spellOf(version).filter((step) => step === last || step.at >= lastCurrentAt(against));
  const forgotten = promotedAt === null ? version.traffic : (resource?.steps.at(-1)?.percentage ?? LIKELY_RAMP);
  const ramps = spell.filter(({ phase }) => phase === 'ramping').map(({ percentage }) => percentage ?? forgotten);
  const topRamp = ramps.length > 0 ? Math.max(...ramps) : null;
  return { buildId: version.buildId, against: against.buildId, sinceAt: (spell[0] ?? last).at, promotedAt, topRamp };
}

/** Those that serve, and the one that a new build is compared with. */
export function workingVersions({ versions }: Scene, stretch: Stretch | null | undefined): Version[] {
  return versions.filter(({ phase, buildId }) => isServing(phase) || buildId === stretch?.against);
}

function toBuild(scene: Scene, version: Version): WorkingBuild {
  const workflowQueues = queueNames(version, 'workflow');
  return {
    buildId: version.buildId,
    phase: version.phase,
    hasTraffic: version.traffic > 0,
    activeAt: version.summary?.firstActivatedAt ?? scene.now,
    beats: listedHeartbeats(scene, version),
    hasWorkflows: workflowQueues.length > 0 || version.memory.queues.length === 0,
    servesOthers: queueNames(version, 'activity').some((name) => !workflowQueues.includes(name)),
    comparison: version.memory.comparison,
  };
}

/** Adds what its builds' work shows. It rests on the recorded steps, so it follows their update. */
export function withWork(scene: Scene, before: WorkMemory = noWork.memory): Scene {
  const { temporal, now } = scene;
  // A recording from before work was read has none.
  if (scene.deleted || (temporal && !temporal.work)) return scene;
  const { reading: last = null, intervalMs = 0, problem = null } = temporal?.work ?? {};
  const reading = scene.sees.routing ? fresh(last, intervalMs + READING_MS, now) : null;
  const isAwaited = temporal !== null && last === null;
  const why =
    problem?.detail ?? temporal?.problem?.detail ?? (isAwaited ? null : 'Rollcall has no recent answer from Temporal');
  const stretch = stretchOf(scene);
  const builds = workingVersions(scene, stretch).map((version) => toBuild(scene, version));
  const isOutdated = reading !== null && !evidence(reading, intervalMs + READING_MS, scene);
  const outdated = isOutdated ? (problem ? 'Rollcall has no recent count from Temporal' : OVER_BUDGET) : null;
  const work = judgeWork(
    { now, builds, stretch, reading, outdated, problem: !reading && why ? sentence(why) : null },
    before,
  );

  const { comparison, pair } = work;
  // The wait for a first reading is no result, and must not replace one.
  const isResult = comparison && (pair?.newer.tally || comparison.verdict === 'worse' || work.problem);
  const noted = (version: Version): Version =>
    isResult &&
    version.buildId === comparison.buildId &&
    (comparison.verdict !== 'unknown' || !version.memory.comparison)
      ? { ...version, memory: { ...version.memory, comparison } }
      : version;
  const versions = scene.versions.map(noted);
  const same = (version: Version | undefined): Version | undefined =>
    version && versions[scene.versions.indexOf(version)];
  return {
    ...scene,
    work,
    versions,
    current: same(scene.current),
    target: same(scene.target),
    candidate: same(scene.candidate),
  };
}
