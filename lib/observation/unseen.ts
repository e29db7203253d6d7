import type { DeploymentRef } from '../ref';
import type { Observation } from './index';
import type { KubernetesFacts } from './kubernetes';
import { type Coverage, watchKinds } from './source';

export function uniformCoverage(coverage: Coverage): KubernetesFacts['coverage'] {
  return Object.fromEntries(watchKinds.map((kind) => [kind, coverage])) as KubernetesFacts['coverage'];
}

/** The observation of a deployment that nothing tells us about. */
export function unseen(ref: DeploymentRef, coverage: 'loading' | 'failed'): Observation {
  return {
    ref,
    context: null,
    temporal: null,
    kubernetes: {
      resource: null,
      malformed: [],
      connection: null,
      workloads: [],
      pods: [],
      autoscalers: [],
      templates: [],
      events: [],
      controllers: [],
      coverage: uniformCoverage(coverage),
    },
  };
}
