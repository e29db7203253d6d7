import type { Condition } from '../servers/conditions';
import type { KubeObject } from '../servers/kube';

export type Crash = 'error' | 'oom';

/** What a crashing container leaves behind. */
export interface LastWords {
  /** In place of its own log. `LAB_LAST_WORDS` in a container's environment does the same. */
  log?: string;
  terminationMessage?: string;
}

export interface FailingProbe {
  kind: 'Liveness' | 'Startup' | 'Readiness';
  message: string;
  /** The third failure in a row has its effect. */
  periodMs: number;
}

/** What a test has done to every pod of one version, those still to come included. */
export interface Faults {
  /** `false` overrides a crash that the pod's environment asks for. */
  crash?: Crash | false;
  lastWords?: LastWords;
  /** The names of other containers than the worker that crash. */
  crashingSidecars?: string[];
  probe?: FailingProbe | undefined;
  stoppedQueues?: string[];
}

export interface ContainerSpec {
  name: string;
  image: string;
  env?: { name: string; value?: string }[];
}

export interface Pod extends KubeObject {
  metadata: KubeObject['metadata'] & { uid: string; labels?: Record<string, string>; deletionTimestamp?: string };
  spec: { containers: ContainerSpec[]; terminationGracePeriodSeconds?: number };
  status?: { conditions?: Condition[] };
}

/** The container that runs the lab's worker, or else the first. */
export function workerSpec({ spec: { containers } }: Pod): ContainerSpec | undefined {
  return containers.find(({ env }) => env?.some(({ name }) => name === 'LAB_QUEUES')) ?? containers[0];
}

export const nodeName = 'lab-node';
