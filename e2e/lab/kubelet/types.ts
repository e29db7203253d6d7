import type { KubeObject } from '../servers/kube';

export type Crash = 'error' | 'oom';

/** What a test has done to every pod of one version, those still to come included. */
export interface Faults {
  /** `false` overrides a crash that the pod's environment asks for. */
  crash?: Crash | false;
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
}

export const nodeName = 'lab-node';
