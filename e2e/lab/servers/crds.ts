import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { waitFor } from '../host/wait';
import type { Kube, KubeObject } from './kube';

/** Accepts any field, so that tests can write what newer controllers do. */
export function looseCrd(group: string, kind: string, shortNames: string[] = [], scope = 'Namespaced'): KubeObject {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural, shortNames },
      versions: [{ name: 'v1alpha1', served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}

export function readCrds(folder: string): KubeObject[] {
  if (!existsSync(folder)) throw new Error(`The CRD folder ${folder} does not exist`);
  const releases = ['controller-1.8', 'keda-2.20'].map((name) => join(folder, name)).filter(existsSync);
  const crds = (releases.length > 0 ? releases : [folder])
    .flatMap((dir) => readdirSync(dir).map((file) => join(dir, file)))
    .filter((file) => /\.ya?ml$/.test(file))
    .flatMap((file) => parseAllDocuments(readFileSync(file, 'utf8')).map((document) => document.toJS()))
    .filter((object) => object?.kind === 'CustomResourceDefinition');
  if (crds.length === 0) throw new Error(`${folder} holds no CRDs, and no controller-1.8 or keda-2.20 folder`);
  return crds;
}

/** The real programs watch these too, and do not start without them. The controller needs the first two up to 1.8. */
const alsoWatched = [
  looseCrd('temporal.io', 'TemporalWorkerDeployment', ['twd']),
  looseCrd('temporal.io', 'TemporalConnection'),
  looseCrd('keda.sh', 'ScaledJob'),
  looseCrd('keda.sh', 'TriggerAuthentication'),
  looseCrd('keda.sh', 'ClusterTriggerAuthentication', [], 'Cluster'),
  looseCrd('eventing.keda.sh', 'CloudEventSource'),
  looseCrd('eventing.keda.sh', 'ClusterCloudEventSource', [], 'Cluster'),
];

interface CrdChoice {
  folder?: string;
  keda: boolean;
  loose: boolean;
  /** For the real programs. */
  real?: boolean;
}

/** The folder's CRDs, and if `loose`, one of our own for each kind of controller 1.12 and KEDA that it lacks. */
export function chooseCrds({ folder, keda, loose, real }: CrdChoice): KubeObject[] {
  const own = [
    looseCrd('temporal.io', 'WorkerDeployment', ['wd', 'wdeployment']),
    looseCrd('temporal.io', 'Connection'),
    looseCrd('temporal.io', 'ClusterConnection', [], 'Cluster'),
    looseCrd('temporal.io', 'WorkerResourceTemplate', ['wrt']),
    looseCrd('keda.sh', 'ScaledObject', ['so']),
    ...(real ? alsoWatched : []),
  ];
  const byName = new Map(
    [...(loose ? own : []), ...(folder ? readCrds(folder) : [])].map((crd) => [crd.metadata.name, crd]),
  );
  return [...byName.values()].filter((crd) => keda || !crd.metadata.name.endsWith('.keda.sh'));
}

export async function installCrd(kube: Kube, crd: KubeObject): Promise<void> {
  await kube.apply(crd);
  await waitFor(`${crd.metadata.name} to be served`, async () => {
    const { status } = await kube.get<{ status: { conditions: { type: string; status: string }[] | null } }>(crd);
    return status.conditions?.some((condition) => condition.type === 'Established' && condition.status === 'True');
  });
}
