import type { KubernetesEvent, WatchKind } from '@/lib/observation';
import { type JoinedFacts, noObjects } from '@/lib/observation/unseen';
import { Collection, type Entry } from './collection';
import { hpaParser, scaledObjectParser } from './parse/autoscalers';
import { controllerParser } from './parse/controller';
import { eventParser, subjectKey } from './parse/events';
import { connectionParser, templateParser, workerDeploymentParser } from './parse/temporal-io';
import { objectKey } from './parse/wire';
import { podParser, workloadParser } from './parse/workloads';
import { eventSubjects } from './resources';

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

  constructor(private readonly onChange: (deploymentKey: string) => void) {}

  facts(namespace: string, name: string): JoinedFacts {
    const facts = noObjects();
    const deployment = this.workerDeployments.get(objectKey(namespace, name));
    if (!deployment) return facts;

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

    facts.resource = withEvents('workerDeployments', [deployment], null)[0] ?? null;
    facts.templates = withEvents('templates', this.templates.find('parent', deployment.key), null);
    const connection = this.connections.get(deployment.parent);
    const [access] = values('connections', connection ? [connection] : []);
    if (access) facts.connection = { name: access.name, hostPort: access.hostPort };
    if (facts.resource && deployment.parent === undefined) {
      // Saying nothing would read as "its Connection is missing".
      const reason = 'it is a ClusterConnection, which Rollcall does not read';
      facts.malformed.push({ kind: 'connections', name: facts.resource.connectionName, reason });
    }

    // The Deployments of one version's worker groups share both labels.
    const seenPods = new Set<Entry>();
    for (const workload of this.workloads.find('parent', deployment.uid)) {
      const buildId = workload.buildId ?? '';
      const pods = this.pods
        .find('selector', workload.selector)
        .filter((pod) => agree(pod.proof, workload.proof) && !seenPods.has(pod));
      for (const pod of pods) seenPods.add(pod);
      facts.workloads.push(...withEvents('workloads', [workload], buildId));
      facts.pods.push(...withEvents('pods', pods, buildId));
      for (const kind of ['scaledObjects', 'hpas'] as const) {
        const autoscalers = withEvents(kind, this[kind].find('parent', workload.key), buildId);
        facts.autoscalers.push(...autoscalers.map((autoscaler) => ({ ...autoscaler, buildId })));
      }
    }
    facts.events = events.sort((a, b) => b.lastAt - a.lastAt).slice(0, EVENTS_SHOWN);
    return facts;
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
        return [entry];
      case 'connections':
        return this.workerDeployments.find('parent', entry.key);
      case 'templates':
        return this.ownersOf('workerDeployments', this.workerDeployments.get(entry.parent));
      case 'workloads':
        return this.workerDeployments.find('uid', entry.parent);
      case 'pods':
        return this.workloads
          .find('selector', entry.selector)
          .flatMap((workload) => (agree(entry.proof, workload.proof) ? this.ownersOf('workloads', workload) : []));
      case 'scaledObjects':
      case 'hpas':
        return this.ownersOf('workloads', this.workloads.get(entry.parent));
      case 'controllers':
        return this.workerDeployments.all();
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
