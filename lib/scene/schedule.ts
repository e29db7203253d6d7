import type { RampStep, WorkerDeployment } from '../observation';
import { thresholds } from '../settings/thresholds';
import { controllerHas } from './controller';
import { hasFailed } from './gates';
import type { Scene, Version } from './scene';

/** Where the target's rollout stands, as the controller's planner sees it. */
export interface Progress {
  version: Version;
  gate: 'none' | 'waiting' | 'running' | 'passed' | 'failed';
  manual: boolean;
  /** The ramp steps that this rollout takes: none for a first version or a rollback. */
  steps: RampStep[];
  /** Index into `steps`; -1 before the ramp. */
  active: number;
  /** The step to come; null when that is the promotion. */
  nextStep: RampStep | null;
  /** When the next routing change is due; null while it waits on something else. */
  dueAt: number | null;
}

function gateState(resource: WorkerDeployment, { gates, memory }: Version): Progress['gate'] {
  if (!resource.gateWorkflowType && !resource.target?.gates.length) return 'none';
  if (gates.some(hasFailed)) return 'failed';
  if (gates.length === 0) return 'waiting';
  const expected = memory.queues.filter(({ type }) => type === 'workflow').length;
  return gates.length >= expected && gates.every(({ status }) => status === 'Completed') ? 'passed' : 'running';
}

function readyAt({ reported, registered, memory, gates }: Version): number | null {
  if (!registered || !reported?.healthyAt) return null;
  const gatesClosed = gates.map(({ closedAt }) => closedAt ?? 0);
  return Math.max(reported.healthyAt, memory.registeredAt ?? 0, memory.steps.at(-1)?.at ?? 0, ...gatesClosed);
}

/** Whether the controller would take this build as a rollback, and make it current with no gate or ramp. */
export function skipsSteps(scene: Scene, { summary }: Version): boolean {
  const { resource, now } = scene;
  if (resource?.strategy === 'Manual' || resource?.legacy || summary?.lastCurrentAt == null) return false;
  // Its window is then a setting that we do not read, so nothing may fall due on the strength of it.
  if (controllerHas(scene, 'rollback-window')) return false;
  return controllerHas(scene, 'quick-rollback') !== false && now - summary.lastCurrentAt < thresholds.rollbackWindowMs;
}

export function progressOf(scene: Scene): Progress | null {
  const { resource, candidate, current, routing, now } = scene;
  if (!resource || !candidate) return null;
  const manual = resource.strategy === 'Manual';
  const ramping = candidate.phase === 'ramping';
  const isRollback = !ramping && skipsSteps(scene, candidate);
  const ramps = resource.strategy === 'Progressive' && !isRollback && (current !== undefined || ramping);
  const steps = ramps ? resource.steps : [];
  const reached = steps.findLastIndex((step) => step.percentage <= routing.percentage);
  const active = ramping && steps.length > 0 ? Math.max(0, reached) : -1;
  const gateFound = gateState(resource, candidate);
  const gate = isRollback && gateFound !== 'failed' ? 'none' : gateFound;

  let dueAt: number | null = null;
  if (!manual && (gate === 'none' || gate === 'passed' || (ramping && gate === 'waiting'))) {
    const changedAt = routing.rampChangedAt ?? candidate.memory.steps.at(-1)?.at ?? now;
    dueAt = ramping ? changedAt + (steps[active]?.pauseMs ?? 0) : readyAt(candidate);
  }
  return { version: candidate, gate, manual, steps, active, nextStep: steps[active + 1] ?? null, dueAt };
}

/** When each remaining step, and last the promotion, is expected. */
export function forecast({ steps, active, dueAt }: Progress): { step: RampStep | null; at: number | null }[] {
  let at = dueAt;
  return [...steps.slice(active + 1), null].map((step) => {
    const expected = { step, at };
    at = at === null ? null : at + (step?.pauseMs ?? 0);
    return expected;
  });
}

export interface Sunset {
  step: 'scale-down' | 'deletion';
  /** Of `step`. */
  dueAt: number;
  scaleDownAt: number;
  deletionAt: number;
}

/** What comes next for a drained version. The two delays add. */
export function sunsetOf({ resource }: Scene, { phase, summary, reported, workload }: Version): Sunset | null {
  const drainedAt = summary?.drainedAt ?? reported?.drainedAt ?? null;
  if (!resource || phase !== 'deprecated' || drainedAt === null || !workload) return null;
  const scaleDownAt = drainedAt + resource.scaledownDelayMs;
  const deletionAt = scaleDownAt + resource.deleteDelayMs;
  return workload.wanted > 0
    ? { step: 'scale-down', dueAt: scaleDownAt, scaleDownAt, deletionAt }
    : { step: 'deletion', dueAt: deletionAt, scaleDownAt, deletionAt };
}
