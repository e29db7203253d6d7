import type { Observation } from './deployment';

export type DeploymentRef = Observation['ref'];

/** Unambiguous, because none of the three parts can hold a slash. */
export function refKey(ref: DeploymentRef): string {
  return `${ref.cluster}/${ref.namespace}/${ref.name}`;
}

export function refOf({ cluster, namespace, name }: DeploymentRef): DeploymentRef {
  return { cluster, namespace, name };
}

/** The name that the controller gives the deployment in Temporal. */
export function temporalName(ref: DeploymentRef): string {
  return `${ref.namespace}/${ref.name}`;
}

export function parseRefKey(key: string): DeploymentRef {
  const [cluster = '', namespace = '', name = ''] = key.split('/');
  return { cluster, namespace, name };
}

/** Of keys that are `namespace/name`, each once. */
export function namespacesOf(keys: string[]): string[] {
  return [...new Set(keys.map((key) => key.split('/')[0] ?? ''))].sort();
}
