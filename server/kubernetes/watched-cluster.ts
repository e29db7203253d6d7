import { z } from 'zod';
import {
  type Controller,
  type Coverage,
  type KubernetesFacts,
  type WatchKind,
  type WatchStatus,
  watchKinds,
} from '@/lib/observation';
import { Api } from './api';
import { Failure, toFailure } from './failure';
import { Inventory } from './inventory';
import type { Target } from './kubeconfig';
import { objectKey, strings } from './parse/wire';
import { resourceName, resources } from './resources';
import type { ConnectionAccess, KubernetesSource } from './source';
import { defaultTiming, type Sink, type Timing, Watch } from './watch';

/** The watches of one kind in one namespace, or in all. */
interface Scope {
  kind: WatchKind;
  namespace: string | null;
  watches: Watch[];
}

const secret = z.object({ data: strings });
const namespaceObject = z.object({ metadata: z.object({ uid: z.string() }) });
const worstFirst: Coverage[] = ['failed', 'loading', 'absent', 'synced'];

function statusOf({ kind, namespace, watches }: Scope): WatchStatus {
  const times = watches.map((watch) => watch.lastGoodAt ?? 0);
  return {
    kind,
    resource: resourceName(resources[kind]),
    namespace,
    coverage: worstFirst.find((coverage) => watches.some((watch) => watch.coverage === coverage)) ?? 'loading',
    lastGoodAt: Math.min(...times) || null,
    problem: watches.find((watch) => watch.problem)?.problem ?? null,
  };
}

export class WatchedCluster implements KubernetesSource {
  readonly cluster: string;
  readonly context: string | null;
  readonly server: string;
  readonly api: Api;
  private readonly inventory = new Inventory((key) => this.notify(key));
  private readonly scopes = new Map<string, Scope>();
  private readonly waitingForObjects = new Set<Scope>();
  /** By the controller Deployment's own UID: a namespace that is made anew has a new one. */
  private readonly namespaceUids = new Map<string, string | null>();
  /** Deployments that were asked for and that we do not hold. Coverage decides whether they are gone. */
  private readonly missing = new Set<string>();
  private readonly changed = new Set<string>();
  private onChange: (namespace: string, name: string) => void = () => {};

  constructor(
    target: Target,
    private readonly namespaces: string[],
    timing: Timing = defaultTiming,
  ) {
    this.cluster = target.name;
    this.context = target.context;
    this.server = target.server;
    this.api = new Api(target, timing.readMs);
    for (const kind of watchKinds) {
      // The controller seldom lives beside its workers.
      for (const namespace of namespaces.length > 0 && kind !== 'controllers' ? namespaces : [null]) {
        const watches = (resources[kind].fieldSelectors ?? [undefined]).map((fieldSelector) => {
          const sink = this.sink(kind, namespace, fieldSelector);
          return new Watch(this.api, resources[kind], { namespace, fieldSelector }, sink, timing);
        });
        this.scopes.set(objectKey(namespace ?? '', kind), { kind, namespace, watches });
      }
    }
  }

  start(onChange: (namespace: string, name: string) => void): void {
    this.onChange = onChange;
    for (const scope of this.scopes.values()) {
      if (scope.kind === 'events') this.waitingForObjects.add(scope);
      else for (const watch of scope.watches) void watch.run();
    }
  }

  stop(): void {
    this.api.stop();
  }

  covers(namespace: string): boolean {
    return this.namespaces.length === 0 || this.namespaces.includes(namespace);
  }

  facts(namespace: string, name: string): KubernetesFacts {
    const key = objectKey(namespace, name);
    const held = this.inventory.workerDeployments.get(key) !== undefined;
    if (held) this.missing.delete(key);
    else this.missing.add(key);
    const controllers = held ? this.controllers() : [];
    const coverage = Object.fromEntries(watchKinds.map((kind) => [kind, this.coverage(kind, namespace)]));
    return { ...this.inventory.facts(namespace, name), controllers, coverage: coverage as KubernetesFacts['coverage'] };
  }

  controllers(): Controller[] {
    return this.inventory.controllers
      .all()
      .flatMap(({ value, uid }) => (value ? { ...value, namespaceUid: this.namespaceUids.get(uid) ?? null } : []));
  }

  watches(): WatchStatus[] {
    return [...this.scopes.values()].map(statusOf);
  }

  access(namespace: string, name: string): ConnectionAccess | null {
    const connectionName = this.inventory.workerDeployments.get(objectKey(namespace, name))?.value?.connectionName;
    if (!connectionName) return null;
    return this.inventory.connections.get(objectKey(namespace, connectionName))?.value ?? null;
  }

  async readSecret(namespace: string, name: string): Promise<Map<string, Buffer>> {
    try {
      const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/secrets/${encodeURIComponent(name)}`;
      const { data } = await this.api.get(secret, path);
      return new Map(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64')]));
    } catch (error) {
      const { kind, message, status } = toFailure(error);
      throw new Failure(kind, `Cannot read Secret ${namespace}/${name}: ${message}`, status);
    }
  }

  private coverage(kind: WatchKind, namespace: string | null): Coverage {
    const scope = this.scopes.get(objectKey(namespace ?? '', kind)) ?? this.scopes.get(objectKey('', kind));
    return scope ? statusOf(scope).coverage : 'failed';
  }

  private sink(kind: WatchKind, namespace: string | null, fieldSelector: string | undefined): Sink {
    const collection = this.inventory[kind];
    const subject = fieldSelector?.match(/involvedObject\.kind=(\w+)/)?.[1];
    return {
      put: (object) => {
        const key = collection.put(object);
        if (kind === 'controllers') this.readNamespaceUids();
        return key;
      },
      remove: (object) => collection.remove(object),
      keepOnly: (keys) => {
        for (const entry of collection.all()) {
          const ours =
            (!namespace || entry.namespace === namespace) && (!subject || entry.parent?.startsWith(`${subject}/`));
          if (ours && !keys.has(entry.key)) collection.drop(entry.key);
        }
      },
      coverageChanged: () => {
        const keys = [...this.inventory.workerDeployments.all().map(({ key }) => key), ...this.missing];
        for (const key of keys) if (!namespace || key.startsWith(`${namespace}/`)) this.notify(key);
        this.startEventWatches();
      },
    };
  }

  /** Events come last, so that we can tell ours from the thousands that are not. */
  private startEventWatches(): void {
    const objectKinds = watchKinds.filter((kind) => kind !== 'events' && kind !== 'controllers');
    for (const scope of this.waitingForObjects) {
      if (objectKinds.some((kind) => this.coverage(kind, scope.namespace) === 'loading')) continue;
      this.waitingForObjects.delete(scope);
      for (const watch of scope.watches) void watch.run();
    }
  }

  private readNamespaceUids(): void {
    for (const { namespace, uid } of this.inventory.controllers.all()) {
      if (this.namespaceUids.has(uid)) continue;
      this.namespaceUids.set(uid, null);
      this.api.get(namespaceObject, `/api/v1/namespaces/${encodeURIComponent(namespace)}`).then(
        ({ metadata }) => {
          this.namespaceUids.set(uid, metadata.uid);
          for (const { key } of this.inventory.workerDeployments.all()) this.notify(key);
        },
        (error: unknown) => {
          if (toFailure(error).kind !== 'forbidden') this.namespaceUids.delete(uid);
        },
      );
    }
  }

  /** Deferred, so that a burst names each deployment once, and a listener's fault is never taken for the watch's. */
  private notify(key: string): void {
    if (this.changed.size === 0) setImmediate(() => this.flush());
    this.changed.add(key);
  }

  private flush(): void {
    const keys = [...this.changed];
    this.changed.clear();
    for (const key of keys) {
      const [namespace = '', name = ''] = key.split('/');
      if (!this.api.signal.aborted) this.onChange(namespace, name);
    }
  }
}
