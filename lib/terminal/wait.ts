import { iso } from '../format/time';
import { refKey } from '../observation/ref';
import { affects } from '../present/summary';
import { hasFailed } from '../scene/gates';
import { lagsBehind } from '../scene/queue-routing';
import { thresholds } from '../settings/thresholds';
import type { Finding, VersionView } from '../views';
import { hasImage, imagesFor } from './image';
import { isSound, unproven } from './liveness';
import { isTemporalComing, listingCheck } from './open-checks';
import { type DeploymentSnapshot, type FleetSnapshot, linkTo, type Named } from './snapshot';
import { workAwaited, workFailure, workSeen } from './work';

export const waitExitCodes = { done: 0, failed: 1, waiting: 3 } as const;

export interface WaitGoal {
  named: Named;
  /** With neither a build nor an image, it follows the target wherever that moves. */
  build: string | null;
  image: string | null;
  soakMs: number;
  failOnCritical: boolean;
  publicUrl: string | null;
}

interface Standing {
  state: keyof typeof waitExitCodes;
  text: string;
  /** The awaited build is current. */
  isPromoted?: boolean;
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
  /** By subject, the last target that had the goal's image. */
  imageBuilds: Record<string, string>;
  /** The awaited build has been current somewhere, which starts the soak. */
  wasPromoted: boolean;
}

/** One deployment, with what is asked of it. */
interface Awaited extends Pick<FleetSnapshot, 'startedAt' | 'now'> {
  deployment: DeploymentSnapshot;
  goal: WaitGoal;
  /** Null while no target is known, or none has had the goal's image. */
  wanted: string | null;
  /** The platform findings that affect it. */
  platform: Finding[];
}

function waiting(text: string): Standing {
  return { state: 'waiting', text };
}

function failed(text: string): Standing {
  return { state: 'failed', text };
}

/** Why the status may still be about the spec before the last `kubectl apply`. */
function staleness({ deployment: { facts, own }, goal, startedAt, now }: Awaited): string | null {
  if (!facts.resource) return null;
  const { generation, observedGeneration, target } = facts.resource;
  if (observedGeneration !== null && observedGeneration < generation) {
    return `Waiting for the controller to see generation ${generation} of the spec`;
  }
  if ((target && goal.build === target) || now - startedAt > thresholds.controllerPassMs) return null;
  // We list the resource afresh, but the watch of a running Rollcall may be a moment behind.
  if (!own) return 'Giving Rollcall time to see the spec';
  return observedGeneration === null ? 'Giving the controller time to see the spec' : null;
}

/** A blocked pass advances the observed generation, and leaves the old target in place. */
function isBlocked({ view, facts }: DeploymentSnapshot): boolean {
  return [...facts.suspectedRules, ...view.findings.map(({ rule }) => rule)].includes('ReconcileBlocked');
}

/** Temporal has the last word when it can be read: it knows the reason, and whether the gate is being run again. */
function gateFailure({ view, facts, own }: DeploymentSnapshot, buildId: string, now: number): string | undefined {
  const isRead = own
    ? own.observation.temporal?.gates.some((gate) => gate.buildId === buildId && gate.run && hasFailed(gate.run))
    : view.blind === null;
  if (!isRead && isTemporalComing(facts, now)) return undefined;
  return view.findings.find(({ rule, stale, ...about }) => rule === 'GateFailed' && about.buildId === buildId && !stale)
    ?.summary;
}

/** What `--fail-on-critical` ends on. A crash loop is a mere warning while another build serves, and counts too. */
function criticalOf({ goal }: Awaited, findings: Finding[], version?: VersionView): string | undefined {
  if (!goal.failOnCritical) return undefined;
  const isLooping = ({ rule, severity }: Finding): boolean =>
    ['PodsCrashing', 'ProbeFailing'].includes(rule) &&
    severity !== 'info' &&
    (version?.pods.some(({ failing, status }) => failing || status === 'CrashLoopBackOff') ?? false);
  return findings
    .filter(({ buildId, stale }) => buildId === version?.buildId && !stale)
    .find((finding) => finding.severity === 'critical' || isLooping(finding))?.summary;
}

function onItsWay(
  { view: { rollout } }: DeploymentSnapshot,
  { buildId, phase, trafficPercentage, trafficUnknown }: VersionView,
): Standing {
  const where = phase === 'ramping' && !trafficUnknown ? `is ramping at ${trafficPercentage}%` : `is ${phase}`;
  return waiting(`${buildId} ${where}${rollout.next ? `. ${rollout.next.sentence}` : ''}`);
}

function asServing(deployment: DeploymentSnapshot, version: VersionView): Standing {
  const { buildId, taskQueues } = version;
  if (deployment.facts.temporal?.routing?.current !== buildId) {
    return waiting(`Waiting for Temporal to confirm that ${buildId} is current`);
  }
  const silent = taskQueues.find(({ state }) => state === 'no-pollers');
  if (silent) return waiting(`${buildId} is current, but nothing polls ${silent.name}`);
  const check = unproven(deployment, version);
  if (check) return waiting(check);
  if (taskQueues.every(({ state }) => state === 'retired')) {
    const ignored = `${buildId} is current, and --ignore-task-queue matches all its task queues`;
    return version.pods.some((pod) => pod.ready && isSound(deployment, pod))
      ? { state: 'done', text: `${ignored}. It has a healthy pod` }
      : waiting(`${ignored}. Waiting for a healthy pod that is ready`);
  }
  const behind = deployment.own?.observation.temporal?.queues.find(
    ({ name, type, routing }) =>
      routing &&
      lagsBehind(routing, deployment.view, buildId) &&
      taskQueues.some((queue) => queue.name === name && queue.type === type && queue.state !== 'retired'),
  );
  if (behind) return waiting(`${buildId} is current, but Temporal does not route ${behind.name} to it yet`);
  const taken = taskQueues.find(({ state }) => state === 'routed-elsewhere');
  if (taken && version.pods.length > 0 && version.pods.every(({ failing }) => failing)) {
    return waiting(`${buildId} is current, but its pods are failing`);
  }
  if (taken) return { state: 'done', text: `${buildId} is current, but ${taken.name} is ${taken.reason}` };
  const rests = taskQueues.some(({ state }) => state === 'idle');
  return {
    state: 'done',
    text: `${buildId} is current and ${rests ? 'rests at zero until a task arrives' : 'polled'}`,
  };
}

function asCurrent({ deployment, goal, startedAt, now }: Awaited, version: VersionView): Standing {
  const serving = asServing(deployment, version);
  if (serving.state !== 'done') return serving;
  const promotedAt = version.phaseSince ? Date.parse(version.phaseSince) : startedAt;
  // Time before we came was not watched.
  const soakEndsAt = Math.max(promotedAt, startedAt) + goal.soakMs;
  if (goal.soakMs > 0 && now < soakEndsAt) return waiting(`${serving.text}. Soaking until ${iso(soakEndsAt)}`);
  // At rest, the question to the whole namespace would have shown a failure during the soak.
  const readFromAt = goal.soakMs > 0 && !deployment.facts.workAtRest ? soakEndsAt : promotedAt;
  const awaited = workAwaited(deployment, version, { promotedAt, readFromAt }, now);
  if (awaited) return waiting(`${serving.text}. ${awaited}`);
  return { state: 'done', text: `${serving.text}. ${workSeen(deployment, version)}` };
}

/** Of a status that is up to date. */
function standingOfBuild(awaited: Awaited, target: string, images: string[]): Standing {
  const { deployment, goal, wanted, now } = awaited;
  const { view } = deployment;
  const version = view.versions.find(({ buildId }) => buildId === wanted);
  if (goal.image && images.length === 0) {
    return waiting(view.blind ?? `Waiting for the Deployment of the target, ${target}`);
  }
  if (version && wanted !== target) return failed(`${wanted} was superseded: the target is ${target}`);
  if (goal.image && !hasImage(images, goal.image)) {
    const image = view.versions.find(({ buildId }) => buildId === target)?.image;
    return waiting(`Waiting for a target with the image ${goal.image}. The target is ${target}, with ${image}`);
  }
  if (!version) return waiting(`Waiting for ${wanted} to become the target, which is ${target} now`);
  const failure =
    gateFailure(deployment, target, now) ??
    criticalOf(awaited, view.findings, version) ??
    (view.blind ? null : workFailure(deployment, target));
  if (failure) return failed(failure);
  if (view.blind) return waiting(view.blind);
  return version.phase === 'current'
    ? { ...asCurrent(awaited, version), isPromoted: true }
    : onItsWay(deployment, version);
}

function standingOf(awaited: Awaited): Standing {
  const { deployment, goal, platform } = awaited;
  const { view, facts } = deployment;
  const { resource } = facts;
  if (view.deletedAt || resource?.deleting) return failed('The WorkerDeployment was deleted');
  if (!resource || facts.loading) return waiting(view.blind ?? 'Waiting for Kubernetes');
  const stale = staleness(awaited);
  // The new spec may mend the deployment's own findings, but a controller that is down never sees it.
  const critical = criticalOf(awaited, stale ? platform : [...view.findings, ...platform]);
  if (critical) return failed(critical);
  if (!resource.target) return waiting('Waiting for the controller to name a target');
  if (stale) return waiting(stale);
  if (goal.build !== resource.target && isBlocked(deployment)) {
    return waiting('The controller is blocked, so its status may be out of date');
  }
  return standingOfBuild(awaited, resource.target, imagesFor(resource, awaited.goal.image));
}

function progressOf(awaited: Awaited): Progress {
  const { deployment, goal, wanted, platform } = awaited;
  const { view } = deployment;
  const buildId = view.versions.find((version) => version.buildId === wanted)?.buildId;
  const own = view.findings.filter((each) => each.severity !== 'info' && (each.buildId ?? buildId) === buildId);
  return {
    ...standingOf(awaited),
    subject: refKey(view),
    url: linkTo(goal.publicUrl, deployment, buildId),
    findings: [...own, ...platform.filter(({ severity }) => view.blind || severity !== 'info')],
  };
}

/** Only the target counts: an old version with the same image is not a rollback until the spec names it again. */
function targetsWithImage(deployments: DeploymentSnapshot[], image: string | null): Record<string, string> {
  const found = deployments.flatMap(({ view, facts: { resource } }) =>
    image && resource?.target && hasImage(imagesFor(resource, image), image) ? [[refKey(view), resource.target]] : [],
  );
  return Object.fromEntries(found);
}

/** Where the rollout stands. It is done when it is done in every cluster that has it, and failed when it is in any. */
export function judgeWait(snapshot: FleetSnapshot, goal: WaitGoal, before: WaitState | null): WaitState {
  const { status, deployments, startedAt, now } = snapshot;
  const imageBuilds = { ...before?.imageBuilds, ...targetsWithImage(deployments, goal.image) };
  const progress = deployments.map((deployment) => {
    const { view, facts } = deployment;
    const target = facts.resource?.target ?? view.rollout.target;
    const wanted = goal.image ? (imageBuilds[refKey(view)] ?? null) : (goal.build ?? target);
    const platform = status.findings.filter((finding) => affects(finding, view));
    return progressOf({ deployment, goal, wanted, platform, startedAt, now });
  });
  const missing = listingCheck(snapshot)?.text ?? (deployments.length === 0 ? 'Waiting for it to be created' : null);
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
  return {
    state: states.includes('failed') ? 'failed' : states.includes('waiting') ? 'waiting' : 'done',
    progress,
    imageBuilds,
    wasPromoted: before?.wasPromoted || progress.some(({ isPromoted }) => isPromoted),
  };
}
