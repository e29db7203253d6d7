import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; uid?: string; generation?: number; [field: string]: unknown };
  [field: string]: unknown;
}

export interface LabEvent {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  component: string;
  fieldPath?: string;
}

export class KubeError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof KubeError && error.status === 404) return undefined;
  throw error;
}

/** Kubernetes keeps whole seconds. */
export function kubeTime(time: Date | number = Date.now()): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

export function reference({ apiVersion, kind, metadata }: KubeObject): Record<string, string | undefined> {
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid };
}

export function ownedBy({ apiVersion, kind, metadata: { name, uid } }: KubeObject): object[] {
  return [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
}

export function collectionPath({ apiVersion, kind, metadata }: KubeObject): string {
  const group = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return `${group}${metadata.namespace ? `/namespaces/${metadata.namespace}` : ''}/${kind.toLowerCase()}s`;
}

function objectPath(object: KubeObject): string {
  return `${collectionPath(object)}/${object.metadata.name}`;
}

/** The lab's own administrator client. It shares no code with the dashboard, so neither can hide a fault in the other. */
export class Kube {
  private readonly agent = new Agent({ keepAlive: true });
  private readonly events = new Map<string, { object: KubeObject; count: number }>();

  constructor(
    readonly url: string,
    private readonly token: string,
    private readonly readCa: () => string,
  ) {}

  private open(method: string, path: string, body?: unknown, type = 'application/json'): Promise<IncomingMessage> {
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': type };
    return new Promise((resolve, reject) => {
      request(this.url + path, { method, headers, agent: this.agent, ca: this.readCa() }, resolve)
        .on('error', reject)
        .end(body === undefined ? undefined : JSON.stringify(body));
    });
  }

  async request<T = KubeObject>(method: string, path: string, body?: unknown, type?: string): Promise<T> {
    const response = await this.open(method, path, body, type);
    const reply = await text(response);
    const status = response.statusCode ?? 0;
    if (status >= 300) throw new KubeError(status, `${method} ${path}: ${status} ${reply}`);
    return response.headers['content-type']?.includes('json') ? JSON.parse(reply) : (reply as T);
  }

  async *watch<T>(path: string, resourceVersion: string): AsyncGenerator<{ type: string; object: T }> {
    const response = await this.open('GET', `${path}?watch=1&resourceVersion=${resourceVersion}`);
    const lines = createInterface({ input: response });
    response.on('close', () => lines.close());
    for await (const line of lines) yield JSON.parse(line);
  }

  get<T = KubeObject>(object: KubeObject): Promise<T> {
    return this.request('GET', objectPath(object));
  }

  find<T = KubeObject>(object: KubeObject): Promise<T | undefined> {
    return this.get<T>(object).catch(unlessMissing);
  }

  /** Server-side apply: creates the object, or makes it match. */
  apply(object: KubeObject, manager = 'lab'): Promise<KubeObject> {
    const path = `${objectPath(object)}?fieldManager=${manager}&force=true`;
    return this.request('PATCH', path, object, 'application/apply-patch+yaml');
  }

  patch(object: KubeObject, patch: object): Promise<KubeObject> {
    return this.request('PATCH', objectPath(object), patch, 'application/merge-patch+json');
  }

  /** Replaces the whole status. */
  setStatus(object: KubeObject, value: object): Promise<KubeObject> {
    const patch = [{ op: 'add', path: '/status', value }];
    return this.request('PATCH', `${objectPath(object)}/status`, patch, 'application/json-patch+json');
  }

  async delete(object: KubeObject, options: Record<string, string> = {}): Promise<void> {
    const query = new URLSearchParams(options);
    await this.request('DELETE', `${objectPath(object)}?${query}`).catch(unlessMissing);
  }

  /** Records a core/v1 Event. A repeat raises the count of the first, as client-go does. */
  async event(about: KubeObject, { component, fieldPath, ...event }: LabEvent): Promise<void> {
    const key = JSON.stringify([about.metadata.uid, event]);
    const now = kubeTime();
    const seen = this.events.get(key);
    const object = seen?.object ?? {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: eventMetadata(about),
      involvedObject: { ...reference(about), fieldPath },
      source: { component },
      reportingComponent: component,
      firstTimestamp: now,
      ...event,
    };
    const count = (seen?.count ?? 0) + 1;
    this.events.set(key, { object, count });
    await this.apply({ ...object, count, lastTimestamp: now });
  }

  close(): void {
    this.agent.destroy();
  }
}

export function eventMetadata({ metadata }: KubeObject): KubeObject['metadata'] {
  return { namespace: metadata.namespace, name: `${metadata.name}.${randomBytes(8).toString('hex')}` };
}
