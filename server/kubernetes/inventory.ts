import {
  type Coverage,
  connectionKindOf,
  deploymentKinds,
  type WatchKind,
  type WorkerDeployment,
} from '@/lib/observation';
import { type JoinedFacts, noObjects } from '@/lib/observation/unseen';
import { Collection, type Entry } from './collection';
import { factsOf, ownersOf } from './join';
import { governing, type Pair, pairUp } from './pair';
import { hpaParser, scaledObjectParser } from './parse/autoscalers';
import { controllerParser } from './parse/controller';
import { eventParser } from './parse/events';
import { withOwner } from './parse/owner';
import type { ConnectionAccess } from './parse/temporal-io';
import { connectionParser, legacyDeploymentParser, templateParser, workerDeploymentParser } from './parse/temporal-io';
import { objectKey, type Parser } from './parse/wire';
import { podParser, workloadParser } from './parse/workloads';

/** An Event can arrive before its object, so it waits this many arrivals before we take it for a stranger's. */
const EVENTS_WAITING = 2000;

/** Everything we hold of one cluster. It tells which deployments each change concerns. */
export class Inventory {
  readonly workerDeployments: Collection<WorkerDeployment>;
  readonly connections = this.collect('connections', connectionParser);
  readonly legacyDeployments: Collection<WorkerDeployment>;
  readonly legacyConnections = this.collect('legacyConnections', connectionParser);
  readonly clusterConnections = this.collect('clusterConnections', connectionParser);
  readonly templates = this.collect('templates', templateParser);
  readonly workloads = this.collect('workloads', workloadParser);
  readonly pods = this.collect('pods', podParser);
  readonly scaledObjects = this.collect('scaledObjects', scaledObjectParser);
  readonly hpas = this.collect('hpas', hpaParser);
  readonly controllers = this.collect('controllers', controllerParser);
  readonly events = this.collect('events', eventParser);
  private readonly waitingEvents = new Set<string>();

  constructor(
    private readonly onChange: (deploymentKey: string, isOwn: boolean) => void,
    private readonly coverage: (kind: WatchKind, namespace: string) => Coverage = () => 'synced',
    ownerLabels: string[] = [],
  ) {
    this.workerDeployments = this.collect('workerDeployments', withOwner(workerDeploymentParser, ownerLabels));
    this.legacyDeployments = this.collect('legacyDeployments', withOwner(legacyDeploymentParser, ownerLabels));
  }

  /** Of both kinds. */
  deployments(): Entry<WorkerDeployment>[] {
    return [...this.workerDeployments.all(), ...this.legacyDeployments.all()];
  }

  /** The resource that speaks for this name. */
  deployment(namespace: string, name: string): Entry<WorkerDeployment> | undefined {
    return governing(this.pair(objectKey(namespace, name)), {
      modern: this.coverage('workerDeployments', namespace),
      legacy: this.coverage('legacyDeployments', namespace),
    });
  }

  connectionOf(deployment: Entry<WorkerDeployment> | undefined): Entry<ConnectionAccess> | undefined {
    return deployment?.value ? this[connectionKindOf(deployment.value).watch].get(deployment.parent) : undefined;
  }

  facts(namespace: string, name: string): JoinedFacts {
    const deployment = this.deployment(namespace, name);
    return deployment ? factsOf(this, deployment) : noObjects();
  }

  pair(key: string): Pair {
    return pairUp(this.workerDeployments.get(key), this.legacyDeployments.get(key), this.workloads.find('parent', key));
  }

  private collect<T>(kind: WatchKind, parser: Parser<T>): Collection<T> {
    return new Collection(parser, (entry) => {
      for (const { key, namespace } of ownersOf(this, kind, entry)) {
        const coverage = this.coverage(kind, namespace);
        // A part of a first list proves nothing, and the end of the list names every deployment.
        if (coverage === 'loading' && !deploymentKinds.includes(kind)) continue;
        this.onChange(key, coverage === 'synced' && kind !== 'controllers');
      }
      if (kind === 'events') this.boundEvents(entry.key);
    });
  }

  /** A cluster has thousands of Events about other things, and no selector can leave them out. */
  private boundEvents(changedKey: string): void {
    this.waitingEvents.delete(changedKey);
    if (this.events.get(changedKey)) this.waitingEvents.add(changedKey);
    const [oldest] = this.waitingEvents;
    if (oldest === undefined || this.waitingEvents.size <= EVENTS_WAITING) return;
    this.waitingEvents.delete(oldest);
    if (ownersOf(this, 'events', this.events.get(oldest)).length === 0) this.events.drop(oldest);
  }
}
