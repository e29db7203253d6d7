import type { WatchKind } from '@/lib/observation';
import { BUILD_LABEL, DEPLOYMENT_LABEL, eventSubjects } from './parse/names';

export interface Resource {
  /** Empty for the core group. */
  group: string;
  version: string;
  plural: string;
  /** Defined by a CRD, which a cluster may lack. */
  custom?: true;
  clusterScoped?: true;
  labelSelector?: string;
  /** One watch each, because a field selector cannot say "or". */
  fieldSelectors?: string[];
}

const temporalIo = { group: 'temporal.io', version: 'v1alpha1', custom: true } as const;
const deployments = { group: 'apps', version: 'v1', plural: 'deployments' };
const labelSelector = `${DEPLOYMENT_LABEL},${BUILD_LABEL}`;

export const resources: Record<WatchKind, Resource> = {
  workerDeployments: { ...temporalIo, plural: 'workerdeployments' },
  connections: { ...temporalIo, plural: 'connections' },
  legacyDeployments: { ...temporalIo, plural: 'temporalworkerdeployments' },
  legacyConnections: { ...temporalIo, plural: 'temporalconnections' },
  clusterConnections: { ...temporalIo, plural: 'clusterconnections', clusterScoped: true },
  templates: { ...temporalIo, plural: 'workerresourcetemplates' },
  workloads: { ...deployments, labelSelector },
  pods: { group: '', version: 'v1', plural: 'pods', labelSelector },
  // People's own autoscalers carry no label of the controller's.
  scaledObjects: { group: 'keda.sh', version: 'v1alpha1', plural: 'scaledobjects', custom: true },
  hpas: { group: 'autoscaling', version: 'v2', plural: 'horizontalpodautoscalers' },
  events: {
    group: '',
    version: 'v1',
    plural: 'events',
    fieldSelectors: [
      ...Object.values(eventSubjects).map(
        (kind) => `involvedObject.kind=${kind}${kind === 'Pod' ? ',type=Warning' : ''}`,
      ),
      // The scheduler deletes a pod that it preempts, and calls that normal.
      'involvedObject.kind=Pod,type=Normal,reason=Preempted',
    ],
  },
  controllers: {
    ...deployments,
    labelSelector: 'app.kubernetes.io/name=temporal-worker-controller,app.kubernetes.io/component=manager',
  },
};

export function resourceName({ group, plural }: Resource): string {
  return group ? `${plural}.${group}` : plural;
}

export function groupPath({ group, version }: Resource): string {
  return group ? `/apis/${group}/${version}` : `/api/${version}`;
}

export function collectionPath(resource: Resource, namespace: string | null): string {
  const scope = namespace === null ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `${groupPath(resource)}${scope}/${resource.plural}`;
}
