import { compareText } from '../format/text';
import { isoOrNull } from '../format/time';
import {
  type ContainerSpec,
  type Fingerprint,
  hashedAreas,
  type QueueRef,
  queueKey,
  type Workload,
} from '../observation';
import type { Change, VersionView } from '../views';

type Changes = VersionView['changes'];
type Entries = Map<string, string>;

/** `showValues` is false where the values are fingerprints. */
function diff(
  area: Change['area'],
  container: string | null,
  from: Entries,
  to: Entries,
  showValues = false,
): Change[] {
  return [...new Set([...from.keys(), ...to.keys()])]
    .sort()
    .filter((name) => from.get(name) !== to.get(name))
    .map((name) => ({
      area,
      container,
      name,
      change: from.has(name) ? (to.has(name) ? 'changed' : 'removed') : 'added',
      from: showValues ? (from.get(name) ?? null) : null,
      to: showValues ? (to.get(name) ?? null) : null,
    }));
}

function hashes(prints: Fingerprint[]): Entries {
  return new Map(prints.map(({ name, hash }) => [name, hash]));
}

function containerChanges(from: ContainerSpec, to: ContainerSpec): Change[] {
  const image = (spec: ContainerSpec): Entries => new Map([['image', spec.image]]);
  const resources = (spec: ContainerSpec): Entries => new Map(spec.resources.map(({ name, value }) => [name, value]));
  return [
    ...diff('image', to.name, image(from), image(to), true),
    ...diff('resources', to.name, resources(from), resources(to), true),
    ...diff('env', to.name, hashes(from.env), hashes(to.env)),
    ...diff('args', to.name, hashes(from.args), hashes(to.args)),
  ];
}

function containersOf({ containers, initContainers = [] }: Workload): ContainerSpec[] {
  return [...containers, ...initContainers];
}

function partChanges(from: Workload, to: Workload, container: string | null): Change[] {
  const partsOf = ({ parts = [] }: Workload, area: Change['area']): Entries =>
    hashes(parts.filter((part) => part.area === area && part.container === container));
  return hashedAreas.flatMap((area) => diff(area, container, partsOf(from, area), partsOf(to, area)));
}

function workloadChanges(from: Workload, to: Workload): Change[] {
  const names = (workload: Workload): Entries =>
    new Map(containersOf(workload).map((spec) => [spec.name, String(workload.containers.includes(spec))]));
  const changes = [
    ...containersOf(to).flatMap((container) => {
      const before = containersOf(from).find(({ name }) => name === container.name);
      return before ? [...containerChanges(before, container), ...partChanges(from, to, container.name)] : [];
    }),
    ...diff('container', null, names(from), names(to)),
    ...partChanges(from, to, null),
    ...diff('annotations', null, hashes(from.annotations), hashes(to.annotations)),
  ];
  const whole = ({ templateHash = '' }: Workload): Entries => new Map([['template', templateHash]]);
  return changes.length > 0 ? changes : diff('template', null, whole(from), whole(to));
}

function inGroup(group: string | undefined, change: Change): Change {
  return { ...change, container: [group, change.container].filter(Boolean).join('/') || null };
}

/** What was edited on a build's own Deployments. */
export function driftChanges(workloads: Workload[]): Change[] {
  return workloads.flatMap((workload) =>
    (workload.drift ?? [])
      .map(({ area, container, name, change, by, at }): Change => {
        const spec = containersOf(workload).find((each) => each.name === container);
        const value = area === 'resources' ? spec?.resources.find((each) => each.name === name)?.value : undefined;
        const to = (area === 'image' ? spec?.image : value) ?? null;
        return { area, container, name, change, from: null, to, drift: { by, at: isoOrNull(at) } };
      })
      .map((change) => inGroup(workloads.length > 1 ? workload.group : undefined, change))
      .sort((a, b) => compareText(JSON.stringify(a), JSON.stringify(b))),
  );
}

/** Each worker group is compared with its namesake. A container is then named `group/container`. */
export function groupChanges(from: Workload[], to: Workload[]): Change[] {
  if (from[0] && to[0] && from.length + to.length === 2) return workloadChanges(from[0], to[0]);
  const groups = (all: Workload[]): Entries => new Map(all.map(({ group = 'default' }) => [`${group}/*`, '']));
  return [
    ...to.flatMap((workload) => {
      const before = from.find(({ group }) => group === workload.group);
      return (before ? workloadChanges(before, workload) : []).map((change) => inGroup(workload.group, change));
    }),
    ...diff('container', null, groups(from), groups(to)),
  ];
}

export function queueChanges(from: QueueRef[], to: QueueRef[]): Change[] {
  const entries = (queues: QueueRef[]): Entries =>
    new Map(queues.map((queue) => [`${queue.name} (${queue.type})`, queueKey(queue)]));
  return from.length > 0 && to.length > 0 ? diff('queues', null, entries(from), entries(to)) : [];
}

/** Drift comes first, and stands for the difference from the predecessor that it makes. */
export function withDrift(buildId: string, compared: Changes, drift: Change[]): Changes {
  if (!compared) return drift.length > 0 ? { from: buildId, items: drift } : null;
  const keyOf = ({ area, container, name }: Change): string => `${area} ${container} ${name}`;
  const drifted = new Set(drift.map(keyOf));
  const isOwn = (change: Change): boolean => !change.drift && (change.from !== null || !drifted.has(keyOf(change)));
  return { from: compared.from, items: [...drift, ...compared.items.filter(isOwn)] };
}
