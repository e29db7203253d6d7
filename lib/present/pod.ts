import { iso } from '../format/time';
import { fillLinks, type LinkValues } from '../links/templates';
import { conditionOf } from '../observation';
import { evictionOf } from '../scene/evictions';
import type { PodState } from '../scene/pods';
import type { Scene } from '../scene/scene';
import type { PodView } from '../views';

function standingOf(pod: PodState): Pick<PodView, 'status' | 'detail'> {
  if (pod.nodeLostAt !== null) return { status: 'NodeLost', detail: 'Its node is not ready' };
  // The exit of a container that was evicted says nothing.
  if (pod.reason && pod.phase === 'Failed') return { status: pod.reason, detail: pod.message ?? null };
  const troubled = [
    ...pod.blocked,
    ...pod.crashing,
    ...pod.containers.filter((each) => each.waiting || each.exit?.code),
  ][0];
  const [lastExit] = (troubled ? [troubled] : pod.containers).flatMap(({ name, exit, previousExit }) => {
    const last = exit?.code ? exit : previousExit;
    return last ? [`${name} last exited with ${last.code}${last.reason ? ` (${last.reason})` : ''}`] : [];
  });
  const [probe] = pod.probes.map(
    ({ container, probe, message }) => `${container.name} fails its ${probe} probe${message ? `: ${message}` : ''}`,
  );
  const scheduled = conditionOf(pod.conditions, 'PodScheduled');
  const unscheduled = scheduled?.status === false ? scheduled.message : null;
  return {
    status: troubled?.waiting?.reason ?? troubled?.exit?.reason ?? pod.reason ?? pod.phase,
    detail: evictionOf(pod)?.message ?? pod.blocked[0]?.waiting?.message ?? probe ?? lastExit ?? unscheduled,
  };
}

export function podView(scene: Scene, pod: PodState, values: LinkValues): PodView {
  const { status, detail } = standingOf(pod);
  return {
    name: pod.name,
    ready: pod.ready,
    failing: pod.failing,
    status: pod.terminating ? 'Terminating' : status,
    detail,
    restarts: pod.containers.reduce((sum, { restarts }) => sum + restarts, 0),
    node: pod.node,
    createdAt: iso(pod.createdAt),
    links: fillLinks(scene.settings.links, { pod: pod.name, ...values }, 'pod'),
  };
}
