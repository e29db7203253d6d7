import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Manifest {
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; [field: string]: unknown };
  [field: string]: unknown;
}

export interface Request {
  method: string;
  url: URL;
  plural: string;
  watch: boolean;
  headers: IncomingHttpHeaders;
}

type Change = { type: string; object: Manifest; version: number };

const customGroups: Record<string, string[]> = {
  '/apis/temporal.io/v1alpha1': [
    'workerdeployments',
    'connections',
    'workerresourcetemplates',
    'temporalworkerdeployments',
    'temporalconnections',
    'clusterconnections',
  ],
  '/apis/keda.sh/v1alpha1': ['scaledobjects'],
};

function selects({ url, plural }: Request, object: Manifest): boolean {
  const terms = (name: string): string[][] => (url.searchParams.get(name)?.split(',') ?? []).map((t) => t.split('='));
  const field = (path: string): unknown => path.split('.').reduce<unknown>((at, key) => (at as Manifest)[key], object);
  const { labels = {}, namespace } = object.metadata;
  return (
    `${object.kind.toLowerCase()}s` === plural &&
    (!url.pathname.includes('/namespaces/') || url.pathname.includes(`/namespaces/${namespace}/`)) &&
    terms('labelSelector').every(([key = '', value]) => (value ? labels[key] === value : key in labels)) &&
    terms('fieldSelector').every(([path = '', value]) => field(path) === value)
  );
}

export function sendStatus(response: ServerResponse, code: number, message: string): true {
  response.writeHead(code).end(JSON.stringify({ kind: 'Status', code, message }));
  return true;
}

/** Kubernetes' list and watch protocol on loopback, with the faults that a real server will not show on demand. */
export class FakeApi {
  readonly requests: Request[] = [];
  readonly unserved = new Set<string>();
  /** Returns true when it has taken the request. */
  intercept: (request: Request, response: ServerResponse) => boolean = () => false;
  url = '';
  private readonly objects = new Map<string, Manifest>();
  private readonly streams = new Map<ServerResponse, Request>();
  private readonly changes: Change[] = [];
  private version = 1;
  private oldestVersion = 0;
  private readonly server = createServer(({ method = '', url: path = '', headers }, response) => {
    const url = new URL(path, this.url);
    const request = {
      method,
      url,
      headers,
      plural: url.pathname.split('/').at(-1) ?? '',
      watch: url.searchParams.has('watch'),
    };
    this.requests.push(request);
    if (!this.intercept(request, response)) this.answer(request, response);
  });

  async start(): Promise<void> {
    await once(this.server.listen(this.url ? Number(new URL(this.url).port) : 0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  put(...objects: Manifest[]): void {
    for (const object of objects) this.change('MODIFIED', object);
  }

  delete(object: Manifest): void {
    this.change('DELETED', object);
  }

  /** Forgets all changes so far, so that resuming from before now gives 410. */
  compact(): void {
    this.oldestVersion = ++this.version;
  }

  /** Of the watches that are open now. */
  watchedPaths(): string[] {
    return [...this.streams.values()].map(({ url }) => url.pathname);
  }

  bookmark(): string {
    const resourceVersion = String(++this.version);
    const line = `${JSON.stringify({ type: 'BOOKMARK', object: { metadata: { resourceVersion } } })}\n`;
    for (const response of this.streams.keys()) response.write(line);
    return resourceVersion;
  }

  /** `silently` leaves the connections open and says nothing more on them. */
  dropWatches(how: 'cleanly' | 'abruptly' | 'silently'): void {
    for (const response of this.streams.keys()) {
      if (how === 'cleanly') response.end();
      if (how === 'abruptly') response.destroy();
    }
    this.streams.clear();
  }

  private change(type: string, manifest: Manifest): void {
    const version = ++this.version;
    const object = { ...manifest, metadata: { ...manifest.metadata, resourceVersion: String(version) } };
    const key = `${object.kind}/${object.metadata.namespace}/${object.metadata.name}`;
    if (type === 'DELETED') this.objects.delete(key);
    else this.objects.set(key, object);
    this.changes.push({ type, object, version });
    for (const [response, request] of this.streams) this.send(request, response, { type, object, version });
  }

  private send(request: Request, response: ServerResponse, { type, object }: Change): void {
    if (selects(request, object)) response.write(`${JSON.stringify({ type, object })}\n`);
  }

  private answer(request: Request, response: ServerResponse): void {
    const { pathname, searchParams } = request.url;
    const json = (body: unknown): void => void response.end(JSON.stringify(body));
    const notFound = (): void => void sendStatus(response, 404, 'not found');
    const served = customGroups[pathname]?.filter((plural) => !this.unserved.has(plural));
    const [, namespace, secret] = pathname.match(/^\/api\/v1\/namespaces\/([^/]+)(?:\/secrets\/(.+))?$/) ?? [];
    const single = this.objects.get(secret ? `Secret/${namespace}/${secret}` : `Namespace/undefined/${namespace}`);

    if (pathname === '/version') json({ gitVersion: 'v1.34.0' });
    else if (pathname === '/readyz') response.end('ok');
    else if (served?.length) json({ resources: served.map((name) => ({ name })) });
    else if (single) json(single);
    else if (served || namespace || this.unserved.has(request.plural)) notFound();
    else if (request.watch) this.watch(request, response);
    else {
      const all = [...this.objects.values()].filter((object) => selects(request, object));
      const from = Number(searchParams.get('continue'));
      const to = from + Number(searchParams.get('limit'));
      const metadata = { resourceVersion: String(this.version), continue: to < all.length ? String(to) : '' };
      json({ metadata, items: all.slice(from, to) });
    }
  }

  private watch(request: Request, response: ServerResponse): void {
    const since = Number(request.url.searchParams.get('resourceVersion'));
    response.flushHeaders();
    if (since < this.oldestVersion) {
      // The stream stays open: a client must not wait for its end.
      response.write(`${JSON.stringify({ type: 'ERROR', object: { code: 410, message: 'too old' } })}\n`);
      return;
    }
    for (const change of this.changes) if (change.version > since) this.send(request, response, change);
    this.streams.set(response, request);
    const end = (): unknown => this.streams.delete(response) && response.end();
    const timer = setTimeout(end, Number(request.url.searchParams.get('timeoutSeconds')) * 1000);
    response.on('close', () => {
      clearTimeout(timer);
      this.streams.delete(response);
    });
  }
}
