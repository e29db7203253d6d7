import { z } from 'zod';
import {
  type Controller,
  type Coverage,
  deploymentKinds,
  type KubernetesFacts,
  type WatchKind,
  type WatchStatus,
  watchKinds,
} from '@/lib/observation';
import { Api } from './api';
import { Discovery } from './discovery';
import { Failure, toFailure } from './failure';
import { Inventory } from './inventory';
import type { Target } from './kubeconfig';
import type { Selection, Sink } from './list-watch';
import { NamespaceUids } from './namespace-uids';
import type { ConnectionAccess } from './parse/temporal-io';
import { objectKey, strings } from './parse/wire';
import { resources } from './resources';
import { Scopes } from './scopes';
import type { KubernetesSource, OnChange } from './source';
import { defaultTiming, type Timing } from './timing';
import { Watch } from './watch';

const secret = z.object({ data: strings });

export class WatchedCluster implements KubernetesSource {
  readonly cluster: string;
  readonly context: string | null;
  readonly server: string;
  readonly api: Api;
  private readonly inventory: Inventory;
  private readonly scopes: Scopes;
  private readonly namespaceUids: NamespaceUids;
  /** Deployments that were asked for and that we do not hold. Coverage decides whether they are gone. */
  private readonly missing = new Set<string>();
  /** Each with whether one of its own objects has changed. */
  private readonly changed = new Map<string, boolean>();
  private onChange: OnChange = () => {};

  constructor(
    target: Target,
    private readonly namespaces: string[],
    ownerLabels: string[],
    timing: Timing = defaultTiming,
  ) {
    this.inventory = new Inventory(
      (key, isOwn) => this.notify(key, isOwn),
      (kind, namespace) => this.coverage(kind, namespace),
      ownerLabels,
    );
    this.cluster = target.name;
    this.context = target.context;
    this.server = target.server;
    this.api = new Api(target, timing.readMs);
    this.namespaceUids = new NamespaceUids(this.api, this.inventory.controllers, timing.slowRetryMs, () => {
      for (const { key } of this.inventory.deployments()) this.notify(key);
    });
    const shared = { api: this.api, timing, discovery: new Discovery(this.api) };
    this.scopes = new Scopes(namespaces, target.namespace, (kind, namespace) => {
      const resource = resources[kind];
      const onCoverageChange = (): void => this.coverageChanged(kind, namespace);
      return (resource.fieldSelectors ?? [undefined]).map((fieldSelector) => {
        const selection = { namespace, fieldSelector };
        return new Watch({ ...shared, resource, selection, sink: this.sink(kind, selection), onCoverageChange });
      });
    });
  }

  start(onChange: OnChange): void {
    this.onChange = onChange;
    this.scopes.start();
  }

  stop(): void {
    this.api.stop();
  }

  covers(namespace: string): boolean {
    return this.namespaces.length === 0 || this.namespaces.includes(namespace);
  }

  facts(namespace: string, name: string): KubernetesFacts {
    const key = objectKey(namespace, name);
    const held = this.inventory.deployment(namespace, name) !== undefined;
    if (held) this.missing.delete(key);
    else this.missing.add(key);
    const controllers = held ? this.controllers() : [];
    const coverage = Object.fromEntries(watchKinds.map((kind) => [kind, this.coverage(kind, namespace)]));
    return { controllers, coverage: coverage as KubernetesFacts['coverage'], ...this.inventory.facts(namespace, name) };
  }

  forget(namespace: string, name: string): void {
    this.missing.delete(objectKey(namespace, name));
  }

  controllers(): Controller[] {
    return this.inventory.controllers
      .all()
      .flatMap((entry) => (entry.value ? { namespaceUid: this.namespaceUids.of(entry), ...entry.value } : []));
  }

  watches(): WatchStatus[] {
    const { inventory } = this;
    const showsLegacy = inventory.legacyDeployments
      .all()
      .some((entry) => inventory.deployment(entry.namespace, entry.name) === entry);
    const inUse: Partial<Record<WatchKind, boolean>> = {
      legacyDeployments: showsLegacy,
      legacyConnections: showsLegacy,
      clusterConnections: inventory.workerDeployments.all().some(({ value }) => value?.clusterConnection),
    };
    return this.scopes.statuses().map((status) => (inUse[status.kind] ? { ...status, inUse: true } : status));
  }

  access(namespace: string, name: string): ConnectionAccess | null {
    return this.inventory.connectionOf(this.inventory.deployment(namespace, name))?.value ?? null;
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

  private coverage(kind: WatchKind, namespace: string): Coverage {
    // A controller that we hold is as fresh as the watch of its own namespace.
    const place = kind === 'controllers' ? (this.inventory.controllers.all()[0]?.namespace ?? null) : namespace;
    return this.scopes.coverage(kind, place);
  }

  /** All the watches of a kind fill one collection, so each drops only what its own selection covers. */
  private sink(kind: WatchKind, { namespace, fieldSelector }: Selection): Sink {
    const collection = this.inventory[kind];
    const subject = fieldSelector?.match(/involvedObject\.kind=(\w+)/)?.[1];
    const type = fieldSelector?.match(/\btype=(\w+)/)?.[1];
    return {
      put: (object) => {
        const key = collection.put(object);
        if (kind === 'controllers') this.namespaceUids.update();
        return key;
      },
      remove: (object) => collection.remove(object),
      keepOnly: (keys) => {
        for (const entry of collection.all()) {
          const ours =
            (!namespace || entry.namespace === namespace) && (!subject || entry.parent?.startsWith(`${subject}/`));
          if (ours && (!type || entry.eventType === type) && !keys.has(entry.key)) collection.drop(entry.key);
        }
      },
    };
  }

  private coverageChanged(kind: WatchKind, namespace: string | null): void {
    const place = kind === 'controllers' ? null : namespace;
    // Every verdict waits for the long lists, and each would otherwise be repeated for every list that ends before them.
    const awaited: WatchKind[] = deploymentKinds.includes(kind) ? [] : [kind, 'workloads', 'pods'];
    if (awaited.every((each) => this.scopes.coverage(each, place) !== 'loading')) {
      const keys = [...this.inventory.deployments().map(({ key }) => key), ...this.missing];
      for (const key of keys) if (!place || key.startsWith(`${place}/`)) this.notify(key);
    }
    this.scopes.adjust();
  }

  /** Deferred, so that a burst names each deployment once, and a listener's fault is never taken for the watch's. */
  private notify(key: string, isOwn = false): void {
    if (this.changed.size === 0) setImmediate(() => this.flush());
    if (!this.changed.get(key)) this.changed.set(key, isOwn);
  }

  private flush(): void {
    const changes = [...this.changed];
    this.changed.clear();
    for (const [key, isOwn] of changes) {
      const [namespace = '', name = ''] = key.split('/');
      if (!this.api.signal.aborted) this.onChange(namespace, name, isOwn);
    }
  }
}
