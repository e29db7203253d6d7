import { named, type Phrase, say } from '../format/sentence';
import { compareText } from '../format/text';
import { SECOND } from '../format/time';
import type { ClusterObservation, Container, Controller, ControllerPod, PlatformFacts } from '../observation';
import { whyOf } from '../observation';
import type { CrdKind } from '../releases/releases';
import { crdName, imageTag, neededCrds } from '../releases/versions';
import { hasEnded } from '../scene/pods';
import type { ControllerView } from '../views';

export const WEBHOOK_SECRET = 'webhook-server-cert';
/** A crash-looping container can be ready for a moment on each start. */
const STEADY_MS = 5 * SECOND;

export interface PodVerdict {
  pod: ControllerPod;
  version: string | null;
  working: boolean;
  status: string;
  /** Why it fails, as a clause. Null for a pod that works or is merely starting. */
  trouble: Phrase | null;
  /** The container whose last run ended badly. */
  crashed: Container | undefined;
  lacksCertificate: boolean;
}

export interface ControllerVerdict extends Pick<ControllerView, 'state' | 'freezesStatuses'> {
  controller: Controller;
  /** Those that fail first. Empty when we cannot see them. */
  pods: PodVerdict[];
  missingCrds: CrdKind[];
}

function hasCrashed({ init, startedAt, exit, previousExit, restarts }: Container, now: number): boolean {
  const last = exit ?? previousExit;
  if (!last || (last.code === 0 && (init || restarts < 2))) return false;
  return startedAt === null || (restarts >= 2 && Math.abs(now - startedAt) < STEADY_MS);
}

function troubleOf(
  pod: ControllerPod,
  crashed: Container | undefined,
  mountFailure: string | undefined,
): Phrase | null {
  const exit = crashed?.exit ?? crashed?.previousExit;
  if (crashed && exit) {
    const how = exit.reason === 'OOMKilled' ? 'runs out of memory' : `exits with code ${exit.code}`;
    return `container ${crashed.name} ${how}`;
  }
  if (mountFailure?.includes(WEBHOOK_SECRET))
    return say`its webhook certificate, Secret ${named(WEBHOOK_SECRET)}, is missing`;
  if (mountFailure) return `a volume cannot be mounted (${mountFailure})`;
  const held = pod.containers.find(({ waiting }) => waiting && !/Creating|Initializing/.test(waiting.reason));
  if (held?.waiting?.reason.includes('Image')) return `container ${held.name} cannot pull ${held.image}`;
  if (held) return `container ${held.name} cannot start (${held.waiting?.message ?? held.waiting?.reason})`;
  const unscheduled = pod.conditions.find(({ type, status }) => type === 'PodScheduled' && status === false);
  return unscheduled ? `it cannot be scheduled (${whyOf(unscheduled)})` : null;
}

function judgePod(pod: ControllerPod, { mountFailures }: PlatformFacts, now: number): PodVerdict {
  const manager = pod.containers.find(({ name }) => name === 'manager') ?? pod.containers[0];
  const crashed = pod.terminating ? undefined : pod.containers.find((container) => hasCrashed(container, now));
  const waiting = pod.containers.find((container) => container.waiting)?.waiting?.reason;
  // The Event outlives the fault.
  const isCreating = pod.phase === 'Pending' && (waiting === undefined || /Creating|Initializing/.test(waiting));
  const mountFailure = mountFailures.items
    .filter((failure) => isCreating && failure.namespace === pod.namespace && failure.pod === pod.name)
    .sort((a, b) => b.lastAt - a.lastAt)[0]?.message;
  const working = !crashed && pod.conditions.some(({ type, status }) => type === 'Ready' && status);
  return {
    pod,
    version: imageTag(manager?.image ?? ''),
    working,
    status: pod.terminating ? 'Terminating' : (waiting ?? (crashed ? 'Restarting' : pod.phase)),
    trouble: working ? null : troubleOf(pod, crashed, mountFailure),
    crashed,
    lacksCertificate: mountFailure?.includes(WEBHOOK_SECRET) ?? false,
  };
}

export function seesController({ watches }: ClusterObservation, { namespace }: Controller): boolean {
  return watches.some(
    (watch) =>
      watch.kind === 'controllers' && watch.coverage === 'synced' && (watch.namespace ?? namespace) === namespace,
  );
}

function stateOf(controller: Controller, pods: PodVerdict[]): ControllerView['state'] {
  const isCrashing = pods.some(({ crashed }) => crashed) && !pods.some(({ working }) => working);
  if (controller.ready === 0 || isCrashing) return 'down';
  const versions = new Set(pods.flatMap(({ pod, version }) => (pod.terminating ? [] : [version])));
  return versions.size > 1 ? 'upgrading' : 'up';
}

function standsIn(other: Controller, { watchNamespaces = [] }: Controller): boolean {
  const theirs = other.watchNamespaces;
  if (!theirs) return false;
  return theirs.length === 0 || (watchNamespaces.length > 0 && watchNamespaces.every((each) => theirs.includes(each)));
}

/** An old release left at zero replicas, whose work another controller does. It needs nothing. */
export function isLeftover(
  controller: Pick<ControllerView, 'state' | 'freezesStatuses'> & { pods: unknown[] },
): boolean {
  return controller.state === 'down' && !controller.freezesStatuses && controller.pods.length === 0;
}

export function judgeControllers(observation: ClusterObservation, now: number): ControllerVerdict[] {
  const { platform } = observation;
  if (!platform) return [];
  const { served } = platform;
  const verdicts = platform.controllers.map((controller) => {
    const { namespace, release, version, watchNamespaces } = controller;
    const pods = (platform.pods.coverage === 'synced' ? platform.pods.items : [])
      .filter((pod) => pod.namespace === namespace && pod.release === release && !hasEnded(pod))
      .map((pod) => judgePod(pod, platform, now))
      .sort((a, b) => Number(!a.trouble) - Number(!b.trouble) || compareText(a.pod.name, b.pod.name));
    const isSeen = seesController(observation, controller);
    const needed = isSeen && served.coverage === 'synced' ? (neededCrds(version, watchNamespaces) ?? []) : [];
    return {
      controller,
      pods,
      state: isSeen ? stateOf(controller, pods) : ('unknown' as const),
      missingCrds: needed.filter((kind) => !served.items.includes(crdName(kind))),
    };
  });
  const running = verdicts.filter(({ state }) => state === 'up' || state === 'upgrading');
  return verdicts
    .map((each) => ({
      ...each,
      freezesStatuses:
        each.state === 'down' && !running.some(({ controller }) => standsIn(controller, each.controller)),
    }))
    .map((each) => (isLeftover(each) ? { ...each, missingCrds: [] } : each))
    .sort((a, b) => compareText(controllerKey(a.controller), controllerKey(b.controller)));
}

export function controllerKey({ namespace, name }: Pick<Controller, 'namespace' | 'name'>): string {
  return `${namespace}/${name}`;
}
