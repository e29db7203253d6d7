import type { KubernetesEvent, Pod } from '../observation';
import type { Build } from './build';
import { condition, cut, newContainer } from './objects';
import type { World } from './world';

/** Lists a container before the worker, in the build's template and pods. */
export function addContainer(build: Build, name: string, image: string): Build {
  build.workload?.containers.unshift({ name, image, resources: [], env: [], args: [] });
  for (const pod of build.pods) pod.containers.unshift(newContainer(name, image));
  return build;
}

/** As the kubelet does under pressure. The pod stays behind, and a Pending one replaces it. */
export function evict(world: World, build: Build, message: string): Pod {
  const pod = build.pods.find(({ phase }) => phase !== 'Failed') ?? build.pod;
  for (const container of pod.containers) build.exit(137, 'Error', container);
  const disruption = condition('DisruptionTarget', true, 'TerminationByKubelet', message);
  const conditions = [condition('Ready', false, 'PodFailed'), { ...disruption, changedAt: cut(world.now) }];
  Object.assign(pod, { phase: 'Failed', reason: 'Evicted', message, conditions });
  build.warn('Pod', pod.name, 'Evicted', message).addPod();
  return pod;
}

/** As the scheduler or a drain does: the pod is marked, deleted, and replaced by a Pending one. */
export function disrupt(world: World, build: Build, reason: string, message: string): Build {
  const { pod } = build;
  pod.conditions.push({ ...condition('DisruptionTarget', true, reason, message), changedAt: cut(world.now) });
  pod.terminating = true;
  build.addPod();
  world.run();
  build.pods = build.pods.filter((each) => each !== pod);
  return build;
}

/** The node controller's two writes. The containers go on showing as they were. */
export function loseNode(world: World, build: Build, pod = build.pod): Build {
  build.lost.add(pod);
  pod.conditions = [{ ...condition('Ready', false), changedAt: cut(world.now) }];
  return build.warn('Pod', pod.name, 'NodeNotReady', 'Node is not ready');
}

/** Three failures, on one Event whose count rises. */
export function failProbe(world: World, build: Build, message: string, container = 'worker'): Build {
  const find = (): KubernetesEvent | undefined => world.events.find((each) => each.message === message);
  const count = (find()?.count ?? 0) + 3;
  if (!find()) build.warn('Pod', build.pod.name, 'Unhealthy', message);
  Object.assign(find() ?? {}, { container, count, lastAt: cut(world.now) });
  return build;
}
