import type { Advice } from '../findings/rule';
import { named, type Phrase, say } from '../format/sentence';
import { command, kubectlIn } from '../format/shell';
import type { Autoscaler, QueueRef, ServiceAddress } from '../observation';
import { serviceAt } from '../observation/address';
import { temporalName } from '../observation/ref';
import { controllersOf } from '../scene/controller';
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

export function workerLogs(scene: Scene, version: Version): Advice {
  const pods = version.pods.filter((each) => !each.terminating);
  const container = version.workload?.containers[0]?.name;
  // kubectl fails on a container that has never run.
  const pod = pods.find(({ containers }) =>
    containers.some((each) => each.name === container && (each.startedAt ?? each.exit ?? each.previousExit)),
  );
  if (pod && container) {
    return { text: "Read the worker's log", command: kubectl(scene, 'logs', pod.name, '-c', container, '--tail=100') };
  }
  if (pods[0]) return { text: 'Describe the pod', command: kubectl(scene, 'describe', 'pod', pods[0].name) };
  const selector = `temporal.io/build-id=${version.buildId}`;
  const text = scene.sees.pods ? 'See why it has no pod' : 'Describe its Deployment';
  return version.workload
    ? { text, command: kubectl(scene, 'describe', 'deployment,replicaset', '-l', selector) }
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

export function controllerLogs(scene: Scene): Advice[] {
  const [namespace] = controllersOf(scene)
    .map((controller) => controller.namespace)
    .sort();
  if (!namespace) return [];
  // By label, because only the leader among its pods logs anything; and a selector alone cuts each log to ten lines.
  const selector = 'app.kubernetes.io/name=temporal-worker-controller,app.kubernetes.io/component=manager';
  const words = ['logs', '-l', selector, '-c', 'manager', '--tail=200'];
  return [{ text: "Read the controller's log", command: kubectlIn(scene.kubeContext, namespace, ...words) }];
}
