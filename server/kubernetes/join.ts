import { connectionKindOf, type WatchKind, type WorkerDeployment, type Workload } from '@/lib/observation';
import { type JoinedFacts, noObjects } from '@/lib/observation/unseen';
import type { Entry } from './collection';
import type { Inventory } from './inventory';
import { subjectKey } from './parse/events';
import { eventSubjects } from './parse/names';
import { siteOf } from './parse/workloads';

type Subject = keyof typeof eventSubjects;

const EVENTS_SHOWN = 50;

const subjects = Object.keys(eventSubjects) as Subject[];

function agree(a: string | undefined, b: string | undefined): boolean {
  return a === undefined || b === undefined || a === b;
}

function podOf({ pods }: Inventory, { parent }: Entry): Entry | undefined {
  return pods.get(parent?.slice(`${eventSubjects.pods}/`.length));
}

/** Takes the values out of entries, and notes in `facts` which are malformed and which have Events. */
class Gatherer {
  readonly facts = noObjects();

  constructor(private readonly inventory: Inventory) {}

  values<T>(kind: WatchKind, entries: Entry<T>[]): T[] {
    return entries.flatMap(({ value, fault, name }) => {
      if (fault !== null) this.facts.malformed.push({ kind, name, reason: fault });
      return value === null ? [] : [value];
    });
  }

  valuesWithEvents<T>(kind: Subject, entries: Entry<T>[], buildId: string | null): T[] {
    const events = entries.flatMap(({ namespace, name, uid }) =>
      this.inventory.events
        .find('parent', subjectKey(eventSubjects[kind], namespace, name))
        .filter(({ proof }) => agree(proof, uid)),
    );
    for (const event of this.values('events', events)) this.facts.events.push({ ...event, buildId });
    return this.values(kind, entries);
  }

  /** Each Deployment, with its pods and autoscalers. */
  addVersions(workloads: Entry<Workload>[], keepsOldConnection: (workload: Entry) => boolean): void {
    const { inventory, facts } = this;
    // The Deployments of one version's worker groups share both labels.
    const seenPods = new Set<Entry>();
    for (const workload of workloads) {
      const buildId = workload.buildId ?? '';
      for (const each of this.valuesWithEvents('workloads', [workload], buildId)) {
        facts.workloads.push(keepsOldConnection(workload) ? { ...each, keepsOldConnection: true } : each);
      }
      const pods = inventory.pods
        .find('selector', workload.selector)
        .filter((pod) => agree(pod.proof, workload.proof) && !seenPods.has(pod));
      for (const pod of pods) seenPods.add(pod);
      facts.pods.push(...this.valuesWithEvents('pods', pods, buildId));
      const ofGonePods = inventory.events.find('selector', workload.key).filter((event) => !podOf(inventory, event));
      for (const event of this.values('events', ofGonePods)) facts.events.push({ ...event, buildId });
      for (const kind of ['scaledObjects', 'hpas'] as const) {
        const autoscalers = this.valuesWithEvents(kind, inventory[kind].find('parent', workload.key), buildId);
        facts.autoscalers.push(...autoscalers.map((each) => ({ ...each, buildId, workload: workload.name })));
      }
    }
  }
}

/** All the objects of one WorkerDeployment. `ownersOf` walks the same joins upwards, so change the two together. */
export function factsOf(inventory: Inventory, deployment: Entry<WorkerDeployment>): JoinedFacts {
  const gatherer = new Gatherer(inventory);
  const { facts } = gatherer;
  const { modern, legacy, children } = inventory.pair(deployment.key);

  const kind = deployment === legacy ? 'legacyDeployments' : 'workerDeployments';
  const [resource = null] = gatherer.valuesWithEvents(kind, [deployment], null);
  facts.resource = resource?.legacy ? { ...resource, legacy: { hasTwin: modern !== undefined } } : resource;
  facts.templates = gatherer.valuesWithEvents('templates', inventory.templates.find('parent', deployment.key), null);

  const connection = inventory.connectionOf(deployment);
  const [access] = gatherer.values(connectionKindOf(resource).watch, connection ? [connection] : []);
  if (access) facts.connection = { name: access.name, hostPort: access.hostPort };

  // The controller keeps the target on the present connection. From 1.9 it leaves old versions on theirs.
  const isPresent = (site: string): boolean =>
    children.some((child) => child.buildId === resource?.target?.buildId && child.site === site) ||
    site === (access && resource && siteOf(access.hostPort, resource.temporalNamespace));
  gatherer.addVersions(children, ({ site }) => Boolean(access && site && !isPresent(site)));

  facts.events = facts.events.sort((a, b) => b.lastAt - a.lastAt).slice(0, EVENTS_SHOWN);
  return facts;
}

/** The WorkerDeployments whose facts include this entry. */
export function ownersOf(inventory: Inventory, kind: WatchKind, entry: Entry | undefined): Entry[] {
  if (!entry) return [];
  switch (kind) {
    case 'workerDeployments':
    case 'legacyDeployments':
      return [entry];
    case 'connections':
    case 'clusterConnections':
      return inventory.workerDeployments.find('parent', entry.key);
    case 'legacyConnections':
      return inventory.legacyDeployments.find('parent', entry.key);
    case 'templates':
    case 'workloads':
      return [inventory.workerDeployments, inventory.legacyDeployments].flatMap(
        (owners) => owners.get(entry.parent) ?? [],
      );
    case 'pods':
      return inventory.workloads
        .find('selector', entry.selector)
        .flatMap((workload) => (agree(entry.proof, workload.proof) ? ownersOf(inventory, 'workloads', workload) : []));
    case 'scaledObjects':
    case 'hpas':
      return ownersOf(inventory, 'workloads', inventory.workloads.get(entry.parent));
    case 'controllers':
      return inventory.deployments();
    case 'events':
      if (entry.selector && !podOf(inventory, entry)) {
        return ownersOf(inventory, 'workloads', inventory.workloads.get(entry.selector));
      }
      return subjects.flatMap((subject) => {
        const prefix = `${eventSubjects[subject]}/`;
        if (!entry.parent?.startsWith(prefix)) return [];
        const object = inventory[subject].get(entry.parent.slice(prefix.length));
        return agree(entry.proof, object?.uid) ? ownersOf(inventory, subject, object) : [];
      });
  }
}
