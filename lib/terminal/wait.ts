import { watchOf } from '../observation';
import { refKey } from '../observation/ref';
import { affects } from '../present/summary';
import { hasFailed } from '../scene/gates';
import { isHolding } from '../scene/tracked-findings';
import { isLoading } from '../scene/visibility';
import { thresholds } from '../settings/thresholds';
import type { Finding, VersionView } from '../views';
import { isSound, unproven } from './liveness';
import { listingCheck, mayRecover } from './open-checks';
import { type DeploymentSnapshot, type FleetSnapshot, linkTo, type Named } from './snapshot';

export const waitExitCodes = { done: 0, failed: 1, waiting: 3 } as const;

interface WaitGoal {
  named: Named;
  /** Null follows the target, wherever it moves. */
  build: string | null;
  startedAt: number;
  publicUrl: string | null;
}

interface Standing {
  state: keyof typeof waitExitCodes;
  text: string;
}

export interface Progress extends Standing {
  subject: string;
  url: string | null;
  /** The warnings and outages that may say why it is not done. */
  findings: Finding[];
}

export interface WaitState {
  state: Standing['state'];
  /** One per cluster. */
  progress: Progress[];
}

function waiting(text: string): Standing {
  return { state: 'waiting', text };
}

/** Why the status may still be about the spec before the last `kubectl apply`. */
function staleness({ observation, memory }: DeploymentSnapshot, goal: WaitGoal, now: number): string | null {
  const { resource } = observation.kubernetes;
  if (!resource?.target) return 'Waiting for the controller to name a target';
  const { generation, observedGeneration, target } = resource;
  if (observedGeneration !== null && observedGeneration < generation) {
    return `Waiting for the controller to see generation ${generation} of the spec`;
  }
  if (goal.build === target.buildId) return null;
  // A blocked pass advances the observed generation, and leaves the old target in place.
  const isBlocked = memory.findings.some(
    (each) => each.rule === 'ReconcileBlocked' && (each.closedAt === null || isHolding(each)),
  );
  if (isBlocked) return 'The controller is blocked, so its status may be out of date';
  const hadTime = now - goal.startedAt > thresholds.controllerPassMs;
  return observedGeneration !== null || hadTime ? null : 'Giving the controller time to see the spec';
}

/** Temporal has the last word when it can be read: it knows the reason, and whether the gate is being run again. */
function gateFailure(
  { view, observation: { temporal } }: DeploymentSnapshot,
  buildId: string,
  now: number,
): Finding | undefined {
  const isRead = temporal?.gates.some((gate) => gate.buildId === buildId && gate.run && hasFailed(gate.run));
  const isUnreadable = !temporal || (temporal.problem !== null && !mayRecover(temporal.problem, now));
  if (!isRead && !isUnreadable) return undefined;
  return view.findings.find(
    ({ rule, stale, ...about }) => rule === 'GateFailed' && about.buildId === buildId && !stale,
  );
}

function onItsWay(
  { view: { rollout } }: DeploymentSnapshot,
  { buildId, phase, trafficPercentage }: VersionView,
): Standing {
  const where = phase === 'ramping' ? `is ramping at ${trafficPercentage}%` : `is ${phase}`;
  return waiting(`${buildId} ${where}${rollout.next ? `. ${rollout.next.sentence}` : ''}`);
}

function asCurrent(deployment: DeploymentSnapshot, version: VersionView): Standing {
  const { buildId, taskQueues } = version;
  if (deployment.observation.temporal?.routing?.current !== buildId) {
    return waiting(`Waiting for Temporal to confirm that ${buildId} is current`);
  }
  const silent = taskQueues.find(({ state }) => state === 'no-pollers');
  if (silent) return waiting(`${buildId} is current, but nothing polls ${silent.name}`);
  const check = unproven(deployment, version);
  if (check) return waiting(check);
  if (taskQueues.every(({ state }) => state === 'retired')) {
    const ignored = `${buildId} is current, and --ignore-task-queue matches all its task queues`;
    return version.pods.some((pod) => pod.ready && isSound(deployment, pod))
      ? { state: 'done', text: `${ignored}. It has a sound pod` }
      : waiting(`${ignored}. Waiting for a sound pod that is ready`);
  }
  const rests = taskQueues.some(({ state }) => state === 'idle');
  return {
    state: 'done',
    text: `${buildId} is current and ${rests ? 'rests at zero until a task arrives' : 'polled'}`,
  };
}

function standingOf(deployment: DeploymentSnapshot, goal: WaitGoal, now: number): Standing {
  const { view, observation } = deployment;
  const { resource, coverage } = observation.kubernetes;
  if (view.deletedAt || resource?.deletingAt) return { state: 'failed', text: 'The WorkerDeployment was deleted' };
  if (!resource || isLoading(observation) || coverage[watchOf(resource)] !== 'synced') {
    return waiting(view.blind ?? 'Waiting for Kubernetes');
  }
  const stale = staleness(deployment, goal, now);
  if (stale) return waiting(stale);

  const target = resource.target?.buildId;
  const wanted = goal.build ?? target;
  const version = view.versions.find(({ buildId }) => buildId === wanted);
  if (!version) return waiting(`Waiting for ${wanted} to become the target, which is ${target} now`);
  if (wanted !== target) return { state: 'failed', text: `${wanted} was superseded: the target is ${target}` };
  const gate = gateFailure(deployment, version.buildId, now);
  if (gate) return { state: 'failed', text: gate.summary };
  if (view.blind) return waiting(view.blind);
  return version.phase === 'current' ? asCurrent(deployment, version) : onItsWay(deployment, version);
}

function progressOf(deployment: DeploymentSnapshot, { status, now }: FleetSnapshot, goal: WaitGoal): Progress {
  const { view } = deployment;
  const wanted = goal.build ?? view.rollout.target;
  const buildId = view.versions.find((version) => version.buildId === wanted)?.buildId;
  const own = view.findings.filter((each) => each.severity !== 'info' && (each.buildId ?? buildId) === buildId);
  const platform = status.findings.filter((each) => affects(each, view) && (view.blind || each.severity !== 'info'));
  return {
    ...standingOf(deployment, goal, now),
    subject: refKey(view),
    url: linkTo(goal.publicUrl, view, buildId),
    findings: [...own, ...platform],
  };
}

/** Where the rollout stands. It is done when it is done in every cluster that has it, and failed when it is in any. */
export function judgeWait(snapshot: FleetSnapshot, goal: WaitGoal): WaitState {
  const { status, deployments, now } = snapshot;
  const progress = deployments.map((deployment) => progressOf(deployment, snapshot, goal));
  const missing = listingCheck(status, now)?.text ?? (deployments.length === 0 ? 'Waiting for it to be created' : null);
  if (missing) {
    const subject = `${goal.named.namespace}/${goal.named.name}`;
    progress.push({
      ...waiting(missing),
      subject,
      url: null,
      findings: deployments.length === 0 ? status.findings : [],
    });
  }
  const states = progress.map(({ state }) => state);
  return { state: states.includes('failed') ? 'failed' : states.includes('waiting') ? 'waiting' : 'done', progress };
}
