import { z } from 'zod';
import type { Permission, ServiceAddress } from '@/lib/observation';
import type { Api } from '../api';
import { Failure, toFailure } from '../failure';

const serviceObject = z.object({
  spec: z.object({
    selector: z.record(z.string(), z.string()).nullish(),
    clusterIP: z.string().nullish(),
    externalName: z.string().nullish(),
    ports: z
      .array(
        z.object({
          port: z.number(),
          protocol: z.string().default('TCP'),
          targetPort: z.union([z.number(), z.string()]).nullish(),
        }),
      )
      .nullish(),
  }),
});

const containerPort = z.object({ name: z.string().nullish(), containerPort: z.number() });
const containers = z.array(z.object({ ports: z.array(containerPort).nullish() }));
const podObject = z.object({
  metadata: z.object({ name: z.string(), deletionTimestamp: z.string().nullish() }),
  spec: z.object({ hostname: z.string().nullish(), containers, initContainers: containers.nullish() }),
  status: z.object({ conditions: z.array(z.object({ type: z.string(), status: z.string() })).nullish() }).nullish(),
});
const podList = z.object({ items: z.array(podObject) });
type Pod = z.infer<typeof podObject>;

export interface PodPort {
  pod: string;
  port: number;
}

export class MissingPermission extends Failure {
  constructor(
    readonly permission: Permission,
    message: string,
  ) {
    super('forbidden', message, 403);
  }
}

/** For a `catch`: a refusal then names the permission that would have let the request through. */
export function needing(permission: Permission): (error: unknown) => never {
  return (error) => {
    const failure = toFailure(error);
    throw failure.kind === 'forbidden' ? new MissingPermission(permission, failure.message) : failure;
  };
}

export class NoSuchService extends Failure {
  constructor({ namespace, name }: ServiceAddress) {
    super('dns', `The cluster has no Service ${namespace}/${name}`, 404);
  }
}

function isReady({ metadata, status }: Pod): boolean {
  const ready = status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True') ?? false;
  return ready && !metadata.deletionTimestamp;
}

function portNamed({ spec }: Pod, name: string): number | undefined {
  const ports = [...spec.containers, ...(spec.initContainers ?? [])].flatMap((container) => container.ports ?? []);
  return ports.find((port) => port.name === name)?.containerPort;
}

/** The ready pods behind a Service's port, since a port-forward goes to a pod. Never empty. */
export async function findPods(api: Api, service: ServiceAddress): Promise<PodPort[]> {
  const { namespace, name, port, hostname } = service;
  const base = `/api/v1/namespaces/${namespace}`;
  const title = `Service ${namespace}/${name}`;
  const { spec } = await api.get(serviceObject, `${base}/services/${name}`).catch((error: unknown) => {
    if (toFailure(error).status === 404) throw new NoSuchService(service);
    return needing({ verbs: ['get'], resource: 'services', namespace, name })(error);
  });
  const labels = Object.entries(spec.selector ?? {});
  if (labels.length === 0 || spec.externalName) {
    const why = spec.externalName ? `is another name for ${spec.externalName}` : 'has no selector';
    throw new Failure('dns', `${title} ${why}, so it has no pod to forward to`);
  }
  const entry = spec.ports?.find((each) => each.port === port && each.protocol === 'TCP');
  // A headless Service's name resolves to its pods, so the port is their own.
  const target = spec.clusterIP === 'None' ? port : entry && (entry.targetPort || port);
  if (!target) throw new Failure('refused', `${title} has no TCP port ${port}`);

  const { items } = await api
    .get(podList, `${base}/pods`, { labelSelector: labels.map(([key, value]) => `${key}=${value}`).join(',') })
    .catch(needing({ verbs: ['list'], resource: 'pods', namespace, name: null }));
  const ready = items.filter((pod) => isReady(pod) && (!hostname || pod.spec.hostname === hostname));
  if (ready.length === 0) throw new Failure('refused', `${title} has no ready pod${hostname ? ` ${hostname}` : ''}`);
  const found = ready.flatMap((pod) => {
    const number = typeof target === 'number' ? target : portNamed(pod, target);
    return number ? [{ pod: pod.metadata.name, port: number }] : [];
  });
  if (found.length === 0) throw new Failure('refused', `No ready pod of ${title} has a port named ${target}`);
  return found;
}
