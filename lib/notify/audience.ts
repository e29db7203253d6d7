import { outlined } from '../access/platform-findings';
import { Scope } from '../api/scope';
import { refKey } from '../observation/ref';
import type { DeploymentView, Finding, Severity } from '../views';

/** What an entry of `notify` asks for. An empty list means all. */
export interface Subscription {
  severity: Severity;
  owners: string[];
  namespaces: string[];
  rollouts: boolean;
}

/** One cluster as it is shown now. */
export interface ClusterState {
  name: string;
  /** By key. */
  deployments: Map<string, DeploymentView>;
  /** The deployments' and the platform's. */
  findings: Finding[];
}

/** A cluster as one webhook may know it. */
export interface Audience {
  cluster: ClusterState;
  subscription: Subscription;
  isFiltered: boolean;
  sees(view: Pick<DeploymentView, 'namespace' | 'owner'>): boolean;
  heard: Finding[];
}

export function clusterState(name: string, views: DeploymentView[], platform: Finding[]): ClusterState {
  return {
    name,
    deployments: new Map(views.map((view) => [refKey(view), view])),
    findings: [...views.flatMap((view) => (view.deletedAt ? [] : view.findings)), ...platform],
  };
}

/** The key of its deployment, or for a platform finding its cluster. */
export function subjectOf({ cluster, namespace, name }: Finding): string {
  return namespace && name ? refKey({ cluster, namespace, name }) : cluster;
}

export function audienceOf(cluster: ClusterState, subscription: Subscription): Audience {
  const { owners, namespaces } = subscription;
  const isFiltered = owners.length > 0 || namespaces.length > 0;
  const scope = new Scope(namespaces);
  const sees: Audience['sees'] = ({ namespace, owner }) =>
    (owners.length === 0 || (owner !== null && owners.includes(owner))) &&
    (namespaces.length === 0 || scope.sees(cluster.name, namespace));

  function hear(finding: Finding): Finding[] {
    const { namespace, owner, affects } = finding;
    if (namespace !== undefined) return sees({ namespace, owner }) ? [finding] : [];
    const views = affects?.flatMap((key) => cluster.deployments.get(`${cluster.name}/${key}`) ?? []);
    const hit = (views ?? [...cluster.deployments.values()]).filter((view) => !view.deletedAt && sees(view));
    const names = hit.map((view) => `${view.namespace}/${view.name}`);
    return names.length > 0 ? [outlined(finding, names)] : [];
  }
  const heard = isFiltered ? cluster.findings.flatMap(hear) : cluster.findings;
  return { cluster, subscription, isFiltered, sees, heard };
}
