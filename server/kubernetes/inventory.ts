import {
  type Coverage,
  connectionKindOf,
  type KubernetesEvent,
  type WatchKind,
  type WorkerDeployment,
} from '@/lib/observation';
import { type JoinedFacts, noObjects } from '@/lib/observation/unseen';
import { Collection, type Entry } from './collection';
import { governing, type Pair, pairUp } from './pair';
import { hpaParser, scaledObjectParser } from './parse/autoscalers';
import { controllerParser } from './parse/controller';
import { eventParser, subjectKey } from './parse/events';
import { connectionParser, legacyDeploymentParser, templateParser, workerDeploymentParser } from './parse/temporal-io';
import { objectKey } from './parse/wire';
import { podParser, siteOf, workloadParser } from './parse/workloads';
import { eventSubjects } from './resources';
import type { ConnectionAccess } from './source';

type Subject = keyof typeof eventSubjects;

const EVENTS_SHOWN = 50;
/** An Event can arrive before its object, so it waits this many arrivals before we take it for a stranger's. */
const EVENTS_WAITING = 2000;

const subjects = Object.keys(eventSubjects) as Subject[];

function agree(a: string | undefined, b: string | undefined): boolean {
  return a === undefined || b === undefined || a === b;
}

/** Everything we hold of one cluster, and the joins between its kinds. */
export class Inventory {
  readonly workerDeployments = new Collection(workerDeploymentParser, (entry) =>
    this.touch('workerDeployments', entry),
  );
  readonly connections = new Collection(connectionParser, (entry) => this.touch('connections', entry));
  readonly legacyDeployments = new Collection(legacyDeploymentParser, (entry) =>
    this.touch('legacyDeployments', entry),
  );
  readonly legacyConnections = new Collection(connectionParser, (entry) => this.touch('legacyConnections', entry));
  readonly clusterConnections = new Collection(connectionParser, (entry) => this.touch('clusterConnections', entry));
  readonly templates = new Collection(templateParser, (entry) => this.touch('templates', entry));
  readonly workloads = new Collection(workloadParser, (entry) => this.touch('workloads', entry));
  readonly pods = new Collection(podParser, (entry) => this.touch('pods', entry));
  readonly scaledObjects = new Collection(scaledObjectParser, (entry) => this.touch('scaledObjects', entry));
  readonly hpas = new Collection(hpaParser, (entry) => this.touch('hpas', entry));
  readonly controllers = new Collection(controllerParser, (entry) => this.touch('controllers', entry));
  readonly events = new Collection(eventParser, (entry) => {
    this.touch('events', entry);
    this.boundEvents(entry.key);
  });
  private readonly waitingEvents = new Set<string>();

  constructor(
    private readonly onChange: (deploymentKey: string) => void,
    private readonly coverage: (kind: WatchKind, namespace: string) => Coverage = () => 'synced',
  ) {}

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
    const facts = noObjects();
    const deployment = this.deployment(namespace, name);
    if (!deployment) return facts;
    const { modern, legacy, children } = this.pair(deployment.key);

    const events: KubernetesEvent[] = [];
    const values = <T>(kind: WatchKind, entries: Entry<T>[]): T[] =>
      entries.flatMap(({ value, fault, name }) => {
        if (fault !== null) facts.malformed.push({ kind, name, reason: fault });
        return value === null ? [] : [value];
      });
    const withEvents = <T>(kind: Subject, entries: Entry<T>[], buildId: string | null): T[] => {
      const about = entries.flatMap((entry) => this.eventsAbout(kind, entry));
      for (const event of values('events', about)) events.push({ ...event, buildId });
      return values(kind, entries);
    };

    const resource = withEvents(
      deployment === legacy ? 'legacyDeployments' : 'workerDeployments',
      [deployment],
      null,
    )[0];
    facts.resource = resource?.legacy ? { ...resource, legacy: { hasTwin: modern !== undefined } } : (resource ?? null);
    facts.templates = withEvents('templates', this.templates.find('parent', deployment.key), null);
    const connection = this.connectionOf(deployment);
    const [access] = values(connectionKindOf(facts.resource).watch, connection ? [connection] : []);
    if (access) facts.connection = { name: access.name, hostPort: access.hostPort };
    // The controller keeps the target on the present connection. From 1.9 it leaves old versions on theirs.
    const presentSites = [
      access && resource && siteOf(access.hostPort, resource.temporalNamespace),
      ...children.filter(({ buildId }) => buildId === resource?.target?.buildId).map(({ site }) => site),
    ];

    // The Deployments of one version's worker groups share both labels.
    const seenPods = new Set<Entry>();
    for (const workload of children) {
      const buildId = workload.buildId ?? '';
      const pods = this.pods
        .find('selector', workload.selector)
        .filter((pod) => agree(pod.proof, workload.proof) && !seenPods.has(pod));
      for (const pod of pods) seenPods.add(pod);
      const isOld = access && workload.site !== undefined && !presentSites.includes(workload.site);
      for (const each of withEvents('workloads', [workload], buildId)) {
        facts.workloads.push(isOld ? { ...each, keepsOldConnection: true } : each);
      }
      facts.pods.push(...withEvents('pods', pods, buildId));
      for (const kind of ['scaledObjects', 'hpas'] as const) {
        const autoscalers = withEvents(kind, this[kind].find('parent', workload.key), buildId);
        facts.autoscalers.push(
          ...autoscalers.map((autoscaler) => ({ ...autoscaler, buildId, workload: workload.name })),
        );
      }
    }
    facts.events = events.sort((a, b) => b.lastAt - a.lastAt).slice(0, EVENTS_SHOWN);
    return facts;
  }

  private pair(key: string): Pair {
    return pairUp(this.workerDeployments.get(key), this.legacyDeployments.get(key), this.workloads.find('parent', key));
  }

  private eventsAbout(kind: Subject, { namespace, name, uid }: Entry): ReturnType<Inventory['events']['find']> {
    const about = this.events.find('parent', subjectKey(eventSubjects[kind], namespace, name));
    return about.filter((event) => agree(event.proof, uid));
  }

  private touch(kind: WatchKind, entry: Entry): void {
    for (const { key } of this.ownersOf(kind, entry)) this.onChange(key);
  }

  /** The WorkerDeployments whose facts include this entry: the joins of `facts`, walked upwards. */
  private ownersOf(kind: WatchKind, entry: Entry | undefined): Entry[] {
    if (!entry) return [];
    switch (kind) {
      case 'workerDeployments':
      case 'legacyDeployments':
        return [entry];
      case 'connections':
      case 'clusterConnections':
        return this.workerDeployments.find('parent', entry.key);
      case 'legacyConnections':
        return this.legacyDeployments.find('parent', entry.key);
      case 'templates':
      case 'workloads':
        return [this.workerDeployments, this.legacyDeployments].flatMap((owners) => owners.get(entry.parent) ?? []);
      case 'pods':
        return this.workloads
          .find('selector', entry.selector)
          .flatMap((workload) => (agree(entry.proof, workload.proof) ? this.ownersOf('workloads', workload) : []));
      case 'scaledObjects':
      case 'hpas':
        return this.ownersOf('workloads', this.workloads.get(entry.parent));
      case 'controllers':
        return this.deployments();
      case 'events':
        return subjects.flatMap((subject) => {
          const prefix = `${eventSubjects[subject]}/`;
          if (!entry.parent?.startsWith(prefix)) return [];
          const object = this[subject].get(entry.parent.slice(prefix.length));
          return agree(entry.proof, object?.uid) ? this.ownersOf(subject, object) : [];
        });
    }
  }

  private boundEvents(changedKey: string): void {
    this.waitingEvents.delete(changedKey);
    if (this.events.get(changedKey)) this.waitingEvents.add(changedKey);
    const [oldest] = this.waitingEvents;
    if (oldest === undefined || this.waitingEvents.size <= EVENTS_WAITING) return;
    this.waitingEvents.delete(oldest);
    if (this.ownersOf('events', this.events.get(oldest)).length === 0) this.events.drop(oldest);
  }
}
