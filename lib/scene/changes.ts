import { type ContainerSpec, type Fingerprint, type QueueRef, queueKey, type Workload } from '../observation';
import type { Change } from '../views';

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

function workloadChanges(from: Workload, to: Workload): Change[] {
  const names = (workload: Workload): Entries => new Map(workload.containers.map(({ name }) => [name, '']));
  return [
    ...to.containers.flatMap((container) => {
      const before = from.containers.find(({ name }) => name === container.name);
      return before ? containerChanges(before, container) : [];
    }),
    ...diff('container', null, names(from), names(to)),
    ...diff('annotations', null, hashes(from.annotations), hashes(to.annotations)),
  ];
}

/** Each worker group is compared with its namesake. A container is then named `group/container`. */
export function groupChanges(from: Workload[], to: Workload[]): Change[] {
  if (from[0] && to[0] && from.length + to.length === 2) return workloadChanges(from[0], to[0]);
  const groups = (all: Workload[]): Entries => new Map(all.map(({ group = 'default' }) => [`${group}/*`, '']));
  return [
    ...to.flatMap((workload) => {
      const before = from.find(({ group }) => group === workload.group);
      return (before ? workloadChanges(before, workload) : []).map((change) => ({
        ...change,
        container: [workload.group, change.container].filter(Boolean).join('/') || null,
      }));
    }),
    ...diff('container', null, groups(from), groups(to)),
  ];
}

export function queueChanges(from: QueueRef[], to: QueueRef[]): Change[] {
  const entries = (queues: QueueRef[]): Entries =>
    new Map(queues.map((queue) => [`${queue.name} (${queue.type})`, queueKey(queue)]));
  return from.length > 0 && to.length > 0 ? diff('queues', null, entries(from), entries(to)) : [];
}
