import type { Advice } from '../findings/rule';
import { named, type Phrase, say } from '../format/sentence';
import { command, kubectlIn } from '../format/shell';
import type { Autoscaler, Container, QueueRef, ServiceAddress } from '../observation';
import { serviceAt } from '../observation/address';
import { temporalName } from '../observation/ref';
import { controllersOf } from '../scene/controller';
import { activePods, hasRun, type PodState, workloadOf } from '../scene/pods';
import type { Scene, Version } from '../scene/scene';

export function kubectl(scene: Scene, ...words: string[]): string {
  return kubectlIn(scene.kubeContext, scene.ref.namespace, ...words);
}

/** Not 7233, where a developer's own Temporal would take the command if the forward failed. */
const FORWARDED_PORT = 17_233;

/** The `--address` that works from the user's machine, and what the step's text must add for it. */
export function reach(
  context: string | null,
  address: string,
  service: ServiceAddress | undefined,
): { at: string; how: string } {
  if (!service) return { at: address, how: '' };
  const words = ['port-forward', `service/${service.name}`, `${FORWARDED_PORT}:${service.port}`];
  return {
    at: `127.0.0.1:${FORWARDED_PORT}`,
    how: ` (first, in another terminal: ${kubectlIn(context, service.namespace, ...words)})`,
  };
}

/** The Service that a command must be forwarded to. Inside the cluster, its address works as it is. */
function serviceToForward({ temporal, kubeContext, ref }: Scene, address: string): ServiceAddress | undefined {
  if (temporal?.tunnelTo) return temporal.tunnelTo;
  const service = serviceAt(address, ref.namespace);
  return kubeContext && service?.form === 'certain' ? service : undefined;
}

/** A step with a `temporal` command; none while we do not know the address. */
export function temporalStep(scene: Scene, text: Phrase, ...words: string[]): Advice[] {
  const { site, kubeContext } = scene;
  if (!site) return [];
  const { at, how } = reach(kubeContext, site.address, serviceToForward(scene, site.address));
  return [
    {
      text: say`${text}${how}`,
      command: command('temporal', ...words, '--address', at, '--namespace', site.namespace),
    },
  ];
}

/** A `temporal worker deployment` command on this deployment. */
export function routingStep(scene: Scene, text: Phrase, ...words: string[]): Advice[] {
  return temporalStep(scene, text, 'worker', 'deployment', ...words, '--deployment-name', temporalName(scene.ref));
}

export function linkStep(text: string, url: string | null): Advice[] {
  return url ? [{ text, url }] : [];
}

/** The CLI's default mode lists no versioned pollers, and says nothing about it. */
export function listPollers(scene: Scene, { name, type }: QueueRef): Advice[] {
  const words = ['task-queue', 'describe', '--task-queue', name, '--legacy-mode', '--task-queue-type-legacy', type];
  return type === 'nexus' ? [] : temporalStep(scene, say`List who polls ${named(name)}`, ...words, '--output', 'json');
}

export function describeRouting(scene: Scene): Advice[] {
  const words = ['worker', 'deployment', 'describe', '--name', temporalName(scene.ref)];
  return temporalStep(scene, "See Temporal's routing and versions", ...words);
}

/** The full name, because `wd` and `workerdeployment` can be another group's. */
export function resourceName(scene: Scene): string {
  return `${scene.kind.toLowerCase()}s.temporal.io/${scene.ref.name}`;
}

/** The words that set or remove the resource's replica count, wherever its spec keeps it. */
export function patchReplicas(scene: Scene, replicas: number | null): string[] {
  const spec = scene.resource?.nestsReplicas ? { deployment: { replicas } } : { replicas };
  return ['patch', resourceName(scene), '--type=merge', '-p', JSON.stringify({ spec })];
}

export function describeResource(scene: Scene): Advice {
  return {
    text: "Read the controller's conditions and Events",
    command: kubectl(scene, 'describe', resourceName(scene)),
  };
}

/** Of the version's Deployments and pods. A build ID alone can be another deployment's too. */
export function selectorOf({ workload, buildId }: Version): string {
  return workload?.selector ?? `temporal.io/build-id=${buildId}`;
}

/** A command by selector speaks of every pod, which beyond this many buries the few that matter. */
const FEW_PODS = 5;

/**
 * The words that pick these pods for `kubectl logs`. Of a Deployment, kubectl reads the healthiest pod, so that does
 * only where any will do. Null stands for any.
 */
function logSource(version: Version, pod: PodState | undefined, pods: PodState[] | null, isPrevious = false): string[] {
  const workload = pod && workloadOf(pod, version.workloads);
  // A pod on a lost node would make the command hang.
  if (!workload || version.pods.some(({ nodeLostAt }) => nodeLostAt !== null)) return [pod?.name ?? ''];
  const peers = activePods(version.pods).filter((each) => workloadOf(each, version.workloads) === workload);
  if (!pods || peers.every((each) => pods.includes(each))) return [`deployment/${workload.name}`];
  // Only pods that have restarted have a previous log, so those pick themselves.
  return isPrevious ? ['-l', selectorOf(version), '--prefix', '--ignore-errors'] : [pod.name];
}

export function containerLogs(scene: Scene, version: Version, pods: PodState[], { name }: Container): string {
  return kubectl(scene, 'logs', ...logSource(version, pods[0], pods), '-c', name, '--tail=100');
}

export function lastRunLogs(scene: Scene, version: Version, pods: PodState[], container: Container): string {
  // Before its first restart, a container has no previous log.
  if (!container.previousExit) return containerLogs(scene, version, pods, container);
  return kubectl(
    scene,
    'logs',
    ...logSource(version, pods[0], pods, true),
    '-c',
    container.name,
    '--previous',
    '--tail=100',
  );
}

export function describePods(scene: Scene, version: Version, pods: PodState[]): Advice {
  const [pod] = pods;
  const isBuried = version.pods.length > FEW_PODS && pods.length < activePods(version.pods).length;
  const words = pod && isBuried ? ['pod', pod.name] : ['pods', '-l', selectorOf(version)];
  const text = isBuried || version.pods.length === 1 ? 'Describe the pod' : 'Describe its pods';
  return { text, command: kubectl(scene, 'describe', ...words) };
}

export function describeNode({ kubeContext }: Scene, node: string): Advice {
  return { text: say`Describe node ${named(node)}`, command: kubectlIn(kubeContext, null, 'describe', 'node', node) };
}

/** Of any pod, or of `only` those. Where no worker has a log, it is the step that shows why. */
export function workerLogs(scene: Scene, version: Version, only: PodState[] | null = null): Advice {
  const pods = activePods(only ?? version.pods).filter(({ nodeLostAt }) => nodeLostAt === null);
  // kubectl fails on a container that has never run.
  const pod = pods.find(({ workers }) => workers.some(hasRun));
  const worker = pod?.workers.find((each) => pod.crashing.includes(each)) ?? pod?.workers.find(hasRun);
  if (worker) {
    const words = ['logs', ...logSource(version, pod, only), '-c', worker.name, '--tail=100'];
    return { text: "Read the worker's log", command: kubectl(scene, ...words) };
  }
  if (pods.length > 0) return describePods(scene, version, pods);
  const node = version.pods.find(({ nodeLostAt }) => nodeLostAt !== null)?.node;
  if (node) return describeNode(scene, node);
  const text = scene.sees.pods ? 'See why it has no pod' : 'Describe its Deployment';
  return version.workload
    ? { text, command: kubectl(scene, 'describe', 'deployment,replicaset', '-l', selectorOf(version)) }
    : describeResource(scene);
}

export const resourceOfKind = new Map([
  ['ScaledObject', 'scaledobjects.keda.sh'],
  ['HorizontalPodAutoscaler', 'horizontalpodautoscalers.autoscaling'],
]);

export function scalerName({ kind, name }: Autoscaler): string {
  return `${resourceOfKind.get(kind)}/${name}`;
}

const pauseAnnotations = ['paused', 'paused-replicas', 'paused-scale-in', 'paused-scale-out'];

export function resumeScaler(scene: Scene, name: string): Advice {
  const removals = pauseAnnotations.map((annotation) => `autoscaling.keda.sh/${annotation}-`);
  return {
    text: 'Resume its autoscaler',
    command: kubectl(scene, 'annotate', `scaledobjects.keda.sh/${name}`, ...removals),
  };
}

export const CONTROLLER_PODS = 'app.kubernetes.io/name=temporal-worker-controller,app.kubernetes.io/component=manager';

export function controllerLogs(scene: Scene): Advice[] {
  const [namespace] = controllersOf(scene)
    .map((controller) => controller.namespace)
    .sort();
  if (!namespace) return [];
  // By label, because only the leader among its pods logs anything; and a selector alone cuts each log to ten lines.
  const words = ['logs', '-l', CONTROLLER_PODS, '-c', 'manager', '--tail=200'];
  return [{ text: "Read the controller's log", command: kubectlIn(scene.kubeContext, namespace, ...words) }];
}
