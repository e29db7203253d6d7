import type { Observation } from './deployment';
import { watchKinds } from './kinds';
import type { KubernetesFacts } from './kubernetes';
import type { DeploymentRef } from './ref';
import type { Coverage } from './source';

export function uniformCoverage(coverage: Coverage): KubernetesFacts['coverage'] {
  return Object.fromEntries(watchKinds.map((kind) => [kind, coverage])) as KubernetesFacts['coverage'];
}

/** The objects that belong to one deployment. */
export type JoinedFacts = Omit<KubernetesFacts, 'coverage' | 'controllers'>;

export function noObjects(): JoinedFacts {
  return {
    resource: null,
    malformed: [],
    connection: null,
    workloads: [],
    pods: [],
    autoscalers: [],
    templates: [],
    events: [],
  };
}

/** The observation of a deployment that nothing tells us about. */
export function unseen(ref: DeploymentRef, coverage: 'loading' | 'failed'): Observation {
  return {
    ref,
    context: null,
    temporal: null,
    kubernetes: { ...noObjects(), controllers: [], coverage: uniformCoverage(coverage) },
  };
}
