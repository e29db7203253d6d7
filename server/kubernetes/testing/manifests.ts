import { randomUUID } from 'node:crypto';
import type { Manifest } from './fake-api';

type Fields = Record<string, unknown>;

export const CREATED = '2026-01-01T00:00:00Z';

export function manifest(kind: string, name: string, fields: Fields = {}, metadata: Fields = {}): Manifest {
  return {
    kind,
    ...fields,
    metadata: { name, namespace: 'shop', uid: randomUUID(), creationTimestamp: CREATED, ...metadata },
  };
}

export function workerDeployment(name: string, spec: Fields = {}, status?: Fields, namespace = 'shop'): Manifest {
  const workerOptions = { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' };
  return manifest('WorkerDeployment', name, { spec: { workerOptions, ...spec }, status }, { namespace });
}

export function ownedBy({ kind, metadata }: Manifest): Fields {
  return { ownerReferences: [{ kind, name: metadata.name, uid: metadata.uid }] };
}

function labels(owner: Manifest, buildId: string): Fields {
  return { 'temporal.io/deployment-name': owner.metadata.name.replaceAll('.', '-'), 'temporal.io/build-id': buildId };
}

function podSpec(owner: Manifest, { env = [], ...container }: Fields = {}): Fields {
  const injected = { name: 'TEMPORAL_DEPLOYMENT_NAME', value: `shop/${owner.metadata.name}` };
  return { containers: [{ name: 'worker', image: 'worker:1', env: [...(env as Fields[]), injected], ...container }] };
}

export function workload(
  owner: Manifest,
  name: string,
  buildId: string,
  container?: Fields,
  annotations?: Fields,
): Manifest {
  const spec = { replicas: 2, template: { metadata: { annotations }, spec: podSpec(owner, container) } };
  return manifest('Deployment', name, { spec }, { labels: labels(owner, buildId), annotations, ...ownedBy(owner) });
}

export function pod(owner: Manifest, name: string, buildId: string, status?: Fields, container?: Fields): Manifest {
  return manifest('Pod', name, { spec: podSpec(owner, container), status }, { labels: labels(owner, buildId) });
}

export function event({ kind, metadata }: Manifest, reason: string, fields: Fields = {}): Manifest {
  const involvedObject = { kind, name: metadata.name, uid: metadata.uid };
  return manifest('Event', `${metadata.name}.${randomUUID()}`, { involvedObject, type: 'Warning', reason, ...fields });
}
