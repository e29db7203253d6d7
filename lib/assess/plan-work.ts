import { MINUTE } from '../format/time';
import type { Scene } from '../scene/scene';
import { queueNames, workingVersions } from '../scene/work';
import { FEWEST_FAILED } from '../work/evidence';
import { MOST_COUNTED, type WorkRequest } from '../work/stretch';

/** How long work is read at the fastest pace after a step. A ramp may be held for days, and a promotion shows sooner. */
const closeWatchMs = { ramp: 15 * MINUTE, promotion: 2 * MINUTE };

export interface WorkPlan extends WorkRequest {
  /** `urgent` around a routing change, `normal` while something fails or is about to roll out, else `rare`. */
  pace: 'urgent' | 'normal' | 'rare';
}

/** Null while nothing serves, and until the namespace has told whether anything fails. */
export function planWork(scene: Scene): WorkPlan | null {
  const { temporal, work, candidate, now } = scene;
  const stretch = work.pair?.stretch ?? null;
  const rank = ({ buildId, traffic }: { buildId: string; traffic: number }): number =>
    buildId === stretch?.buildId ? 2 : Number(buildId === stretch?.against || traffic > 0);
  const versions = workingVersions(scene, stretch).sort((a, b) => rank(b) - rank(a));
  const [first] = versions;
  // The namespace is not asked about ignored queues.
  const isIgnored = first?.queues.length && first.queues.every(({ state }) => state === 'retired');
  if (!first || !temporal || !(temporal.failingQueues || isIgnored)) return null;

  const queues = [...new Set(versions.flatMap((version) => queueNames(version, 'workflow')))].sort();
  const failsAttempts = work.figures.some(({ kinds }) =>
    [kinds.workflowTasks, kinds.activities].some(({ attempts }) => (attempts?.failed ?? 0) >= FEWEST_FAILED),
  );
  const isNamed = temporal.failingQueues?.names?.some((name) => queues.includes(name)) ?? true;
  const isSuspect = isNamed || failsAttempts || work.memory.diagnoses.length > 0;
  const watchMs = stretch?.promotedAt ? closeWatchMs.promotion : closeWatchMs.ramp;
  const isMoving = stretch !== null && now - (first.memory.steps.at(-1)?.at ?? now) < watchMs;
  return {
    pace: isMoving ? 'urgent' : isSuspect || stretch || candidate?.inGrace ? 'normal' : 'rare',
    queues,
    builds: versions.slice(0, MOST_COUNTED).map(({ buildId }) => buildId),
    stretch,
    isSuspect,
  };
}
