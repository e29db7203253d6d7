// The controller gives its variables to every container, and Temporal knows only the host. So which container is the
// worker has to be worked out.
import type { ContainerSpec, Workload } from '../observation';
import type { ContainerMemory } from './memory';
import type { Context } from './scene';

const sidecarWords =
  /(^|[-_./])(proxy|sidecar|exporter|envoy|istio|proxyv2|linkerd2?|cloudsql|pgbouncer|nginx|haproxy|tailscale|cloudflared|daprd|fluent-?bit|fluentd|filebeat|promtail|vector|otel|otelcol|opentelemetry|datadog|jaeger|statsd|vault|redis|memcached|reloader)($|[-_./])/;

/** The last part of an image's repository. */
function programOf(image: string): string {
  return image.split('@')[0]?.split('/').at(-1)?.split(':')[0] ?? '';
}

/** How much its looks speak for a container. The weights only order the signs. */
function looksOf({ name, image, isDefault }: ContainerSpec, deployment: string): number {
  const names = [name, programOf(image)];
  const isNamedWorker = names.some((each) => /worker$/.test(each));
  return (isDefault ? 4 : 0) + (isNamedWorker ? 2 : 0) + (names.includes(deployment) ? 1 : 0);
}

/** A well-known helper, or one without which the pod has been seen to poll. */
function isSidecar(spec: ContainerSpec, deployment: string, known: ContainerMemory[]): boolean {
  if (known.some(({ name, polls }) => name === spec.name && polls === false)) return true;
  const isWellKnown = sidecarWords.test(spec.name) || sidecarWords.test(programOf(spec.image));
  return isWellKnown && !spec.isDefault && !/worker$/.test(spec.name) && spec.name !== deployment;
}

/** The worker, or where nothing tells them apart, the containers that may be it, in the template's order. */
export function workerSpecs({ containers }: Workload, deployment: string, known: ContainerMemory[]): ContainerSpec[] {
  if (containers.length < 2) return containers;
  const memoryOf = ({ name }: ContainerSpec): ContainerMemory | undefined => known.find((each) => each.name === name);
  const likely = containers.filter((each) => !isSidecar(each, deployment, known));
  const candidates = likely.length > 0 ? likely : containers.filter((each) => memoryOf(each)?.polls !== false);
  // The pod polls without any one of them, so several are workers.
  if (candidates.length === 0) return containers;
  const scores = candidates.map(
    (each) => looksOf(each, deployment) + (memoryOf(each)?.rebuilt ? 2 : 0) + (memoryOf(each)?.polls ? 3 : 0),
  );
  return candidates.filter((_, index) => scores[index] === Math.max(...scores));
}

/** Where several may be the worker, the first, whose image names the build. */
export function workerSpec({ ref, containers }: Context, workload: Workload | undefined): ContainerSpec | undefined {
  return workload && workerSpecs(workload, ref.name, containers)[0];
}

/** The images that only sidecars run. */
export function sidecarImages(workloads: Workload[], deployment: string, known: ContainerMemory[]): string[] {
  const workers = workloads.flatMap((workload) => workerSpecs(workload, deployment, known));
  const sidecars = workloads
    .flatMap(({ containers }) => containers)
    .filter((each) => isSidecar(each, deployment, known));
  const images = sidecars.map(({ image }) => image).filter((image) => !workers.some((each) => each.image === image));
  return [...new Set(images)].sort();
}

/** Adds the latest lessons, and whose image differs between builds. Forgets containers that no build has. */
export function trackContainers(
  workloads: Workload[],
  known: ContainerMemory[],
  lessons: ContainerMemory[],
): ContainerMemory[] {
  if (workloads.every(({ containers }) => containers.length < 2)) return [];
  const specs = workloads.flatMap(({ containers, group }) => containers.map((spec) => ({ group, ...spec })));
  return [...new Set(specs.map(({ name }) => name))].sort().flatMap((name) => {
    const namesakes = specs.filter((each) => each.name === name);
    const rebuilt = namesakes.some((a) => namesakes.some((b) => a.group === b.group && a.image !== b.image));
    const before = known.find((each) => each.name === name);
    const lesson = lessons.find((each) => each.name === name);
    return before || lesson || rebuilt ? { name, ...before, ...lesson, ...(rebuilt && { rebuilt }) } : [];
  });
}
