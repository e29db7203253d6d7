import type { Advice, Clue, Hit, PlatformRule, Rule, RuleRecord } from '../findings/rule';
import { listOf, named, type Phrase, say } from '../format/sentence';
import { command } from '../format/shell';
import { list } from '../format/text';
import { searchUrl } from '../links/temporal-ui';
import type { ClusterObservation, Poller, TemporalStatus, UnservedQueue, VersionRef } from '../observation';
import { hasAnswered } from '../observation';
import { namespacesOf } from '../observation/ref';
import { type DroppedQueue, droppedQueues, isMeasured, servedAt, unservedBacklog } from '../scene/leftovers';
import type { Scene, Version } from '../scene/scene';
import { pollsAs, receiversOf } from '../scene/unserved';
import { unpinnedRuns } from '../work/queries';
import { linkStep, listPollers, temporalStep } from './commands';
import { reachSource } from './connections';
import { build, countWaiting, waitingTasks } from './phrases';
import { isWorse } from './remedies';

const record: RuleRecord = {
  id: 'TaskQueueUnserved',
  group: 'Routing',
  title: 'Task queue unserved',
  severity: 'critical',
  severityNote: 'critical for a queue that a deployment dropped; else a warning',
  held: true,
  firesWhen:
    'Workflows or tasks wait on a queue that is routed to nobody who polls: a new build dropped it, its name is misspelt, or a worker that the controller does not manage is dead.',
  meaning:
    'Temporal routes a queue that the current build does not poll to unversioned workers, however well an old build still polls it. A queue that belongs to no WorkerDeployment is a finding of the platform.',
  mend: 'Poll the queue in the next build, correct the name, or start its worker. If its work may wait, add it to ignoreTaskQueues.',
};

function byName<Queue extends { name: string }>(queues: Queue[]): [Queue, ...Queue[]][] {
  const firsts = queues.filter((queue) => queues.find(({ name }) => name === queue.name) === queue);
  return firsts.map((first) => [first, ...queues.filter((queue) => queue !== first && queue.name === first.name)]);
}

function droppedHit(scene: Scene, current: Version, queues: [DroppedQueue, ...DroppedQueue[]]): Hit {
  const [first] = queues;
  const { name, from, reading } = first;
  const isDropped = servedAt(from) !== null;
  const types = `${list(queues.map(({ type }) => type))} tasks`;
  const partly = current.memory.queues.some((queue) => queue.name === name) ? ` for ${types}` : '';
  const queued = queues.filter(({ type }) => type !== 'nexus');
  const backlogs = queued.map((queue) => ({ backlog: unservedBacklog(scene, queue) }));
  const harms = [
    ...(queued.length > 0 ? [waitingTasks(backlogs)] : []),
    ...(queued.length < queues.length ? ['Nexus calls arrive, and time out.'] : []),
  ];
  const other = named(from.buildId);
  const stillPolls = from.queues.some((queue) => queue.name === name && queue.state === 'polling');
  const query = unpinnedRuns(name);
  const hasRuns = first.type === 'workflow';
  return {
    version: current,
    queue: name,
    variant: [from.buildId, partly],
    severity: isDropped ? 'critical' : 'warning',
    tasksWait: true,
    tasksWaiting: countWaiting(backlogs),
    summary: say`Nobody serves ${named(name)}${partly}: ${other} ${isDropped ? 'last served it' : 'has polled it but is not current'}, and ${build(current)} does not poll it`,
    impact: harms.join(' '),
    evidence: [
      {
        text: `Temporal routes its ${types} to unversioned workers, and none polls.`,
        at: reading?.readAt,
        atLabel: 'Last read',
      },
      ...(stillPolls && from.phase !== 'ramping'
        ? [{ text: say`${build(from, true)} polls it, but gets only the work that is pinned to it.` }]
        : []),
    ],
    nextSteps: [
      {
        text: from.isTarget
          ? say`Let the rollout of ${other} finish. It then takes the tasks that wait`
          : say`Ship a build that polls ${named(name)}${isDropped && !isWorse(from) ? say`, or go back to ${other}` : ''}. It then takes the tasks that wait. If the queue is not wanted, stop what sends work to it`,
      },
      ...(hasRuns ? temporalStep(scene, 'List the workflows', 'workflow', 'list', '--query', query) : []),
      ...listPollers(scene, first),
      ...linkStep('Open the workflows in Temporal', hasRuns ? searchUrl(scene.site, query) : null),
    ],
  };
}

/** On the queues that builds of a deployment have polled. */
export const taskQueueUnserved: Rule = {
  ...record,
  needs: ['routing'],
  check: (scene) => {
    const { current } = scene;
    if (!current || scene.resource?.deletingAt) return [];
    const unserved = droppedQueues(scene).filter((queue) => unservedBacklog(scene, queue));
    return byName(unserved).map((queues) => droppedHit(scene, current, queues));
  },
  canDisprove: (scene, { queue }) =>
    droppedQueues(scene).every((each) => each.name !== queue || isMeasured(scene, each)),
};

function workersOf(version: VersionRef | null): Phrase {
  return version ? say`build ${named(version.buildId)} of ${named(version.deploymentName)}` : 'unversioned workers';
}

function versionOf({ deploymentName, buildId }: Poller): VersionRef | null {
  return deploymentName && buildId ? { deploymentName, buildId } : null;
}

function pollerClue({ pollers, routing, readAt }: UnservedQueue): Clue {
  const receivers = routing ? receiversOf(routing) : [];
  const routed = say`Temporal routes it to ${listOf(receivers.map(({ version }) => workersOf(version)))}`;
  const [last] = pollers;
  if (!last) return { text: say`${routed}, and lists no poller.`, at: readAt, atLabel: 'Last read' };
  const isOther = !receivers.some(({ version }) => pollsAs(last, version));
  const text = say`${routed}. The last to poll was ${named(last.identity)}${isOther ? say`, which counts among ${workersOf(versionOf(last))}` : ''}.`;
  return { text, at: last.polledAt, atLabel: 'Last poll' };
}

/** The queue may be that of anyone who uses its Temporal namespace, under whatever address. */
function possibleOwners(sources: TemporalStatus[], { namespace }: TemporalStatus, queue: UnservedQueue): string[] {
  const users = sources.flatMap((source) => (source.namespace === namespace ? source.deployments : []));
  const workers = [...queue.pollers, queue.routing?.current, queue.routing?.ramping];
  const managed = workers.flatMap((each) => (each?.deploymentName?.includes('/') ? each.deploymentName : []));
  return namespacesOf([...users, ...managed]);
}

function strayHit(
  { context, temporal }: ClusterObservation,
  source: TemporalStatus,
  queues: [UnservedQueue, ...UnservedQueue[]],
): Hit {
  const { address, namespace } = source;
  const first = queues.find(({ type }) => type === 'workflow') ?? queues[0];
  const { name, type, run, nearest } = first;
  const { at, how } = reachSource(context, source);
  const step = (text: string, ...words: string[]): Advice => ({
    text: `${text}${how}`,
    command: command('temporal', ...words, '--address', at, '--namespace', namespace),
  });
  const types = type === 'workflow' ? '' : ` for ${type} tasks`;
  return {
    instance: `${address} ${namespace} ${name}`,
    queue: name,
    severity: 'warning',
    tasksWait: true,
    tasksWaiting: countWaiting(queues),
    affects: [],
    namespaces: possibleOwners(temporal, source, first),
    summary: say`Nobody serves ${named(name)}${types} in Temporal namespace ${named(namespace)}${nearest ? say`. The nearest name is ${named(nearest)}` : ''}`,
    impact: waitingTasks(queues),
    evidence: [pollerClue(first), { text: say`${named(run.workflowId)} is one of the workflows that depend on it.` }],
    nextSteps: [
      {
        text: nearest
          ? say`If ${named(nearest)} was meant, correct the name where the work is sent. What already waits stays on ${named(name)}`
          : 'Start or mend the worker of this queue, or stop what sends work to it',
      },
      type === 'workflow'
        ? step('List the workflows', 'workflow', 'list', '--query', unpinnedRuns(name))
        : step('Describe that workflow', 'workflow', 'describe', `--workflow-id=${run.workflowId}`),
    ],
  };
}

/** On every other queue of a Temporal namespace. */
export const strayQueueUnserved: PlatformRule = {
  ...record,
  check: (observation) =>
    observation.temporal.flatMap((source) =>
      byName(source.unserved?.queues ?? []).map((queues) => strayHit(observation, source, queues)),
    ),
  canDisprove: (observation) =>
    hasAnswered(observation) && observation.temporal.every(({ unserved }) => (unserved?.state ?? 'read') === 'read'),
};
