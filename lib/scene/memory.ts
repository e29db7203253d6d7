import type { QueueRef } from '../observation';
import type { Memory, PodQueue, VersionMemory } from './memory-schema';

// Types only, so that the browser does not load the schemas.
export type * from './memory-schema';
export type * from './pod-schema';

export const emptyMemory: Memory = {
  uid: null,
  deletedAt: null,
  gap: null,
  temporal: null,
  routing: null,
  reportedRouting: null,
  versions: [],
  pods: [],
  findings: [],
  workersHealthy: null,
};

export function newVersionMemory(buildId: string, bornAt: number): VersionMemory {
  return {
    buildId,
    bornAt,
    phase: 'pending',
    isTarget: false,
    image: null,
    registeredAt: null,
    queues: [],
    silences: [],
    wanted: null,
    wokeAt: null,
    zeroAt: null,
    gates: [],
    scalers: [],
    predecessor: null,
    changes: null,
    steps: [],
    pollersNoted: null,
  };
}

export function podQueueOf({ podQueues }: VersionMemory, name: string): PodQueue | undefined {
  return podQueues?.find((queue) => queue.name === name && !queue.shared);
}

/** Its queues, without those that belong to one pod. */
export function sharedQueues(memory: VersionMemory): QueueRef[] {
  return memory.queues.filter(({ name }) => !podQueueOf(memory, name));
}

/** Its queues, without those whose pod is long gone. */
export function openQueues(memory: VersionMemory): QueueRef[] {
  return memory.queues.filter(({ name }) => !podQueueOf(memory, name)?.closed);
}
