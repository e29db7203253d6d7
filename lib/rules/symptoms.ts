import type { Clue, Hit, Rule } from '../findings/rule';
import { listNames, listOf, named, say } from '../format/sentence';
import { list, plural, readyText } from '../format/text';
import { formatDuration } from '../format/time';
import { taskQueueUrl } from '../links/temporal-ui';
import { temporalName } from '../observation/ref';
import type { QueueVerdict } from '../scene/badge';
import { controllerHas, pollerCheck, saysPolled } from '../scene/controller';
import { lastPollOf } from '../scene/pollers';
import type { Scene, Version } from '../scene/scene';
import { thresholds } from '../settings/thresholds';
import { describeResource, describeRouting, linkStep, listPollers, workerLogs } from './commands';
import { build, countWaiting, deadQueues, liveVersions, queuesWhere, stake, waitingTasks } from './phrases';
import { taskQueueLimitNear } from './queue-limit';
import { somePodsNotPolling } from './silent-pods';
import { strays } from './worker-causes';

function isCalled({ unanswered, silence }: QueueVerdict): boolean {
  return unanswered || silence?.calledAt !== undefined;
}

/** A Nexus queue has no backlog to tell of. */
function unserved(queues: QueueVerdict[]): string {
  if (!queues.some(isCalled)) return waitingTasks(queues);
  const calls = queues.some(({ unanswered }) => unanswered)
    ? 'Nexus calls arrive, and time out unanswered.'
    : 'Nexus calls have timed out unanswered.';
  return queues.some(({ backlog }) => backlog?.count) ? `${calls} ${waitingTasks(queues)}` : calls;
}

function listedPollers({ settings }: Scene, queues: QueueVerdict[]): Clue {
  const pollers = [...new Map(queues.flatMap((queue) => queue.pollers).map((each) => [each.identity, each])).values()];
  const lastPollAt = Math.max(...queues.map(({ silence }) => silence?.lastPollAt ?? 0)) || null;
  const ghosts = pollers.filter(({ state }) => state === 'ghost').length;
  const why =
    ghosts === 0
      ? `silent for longer than the poller timeout of ${formatDuration(settings.pollerTimeoutMs)}`
      : `${ghosts < pollers.length ? `${ghosts} ` : ''}from ${ghosts === 1 ? 'a stopped container' : 'stopped containers'}`;
  const listed =
    pollers.length > 0
      ? `Temporal still lists ${plural(pollers.length, 'poller')} of this build, ${why}.`
      : 'Temporal lists no poller of this build.';
  return { text: listed, at: lastPollAt, atLabel: 'Last poll' };
}

function otherVersionsClue(scene: Scene, version: Version, name: string): Clue[] {
  const others = scene.versions.filter(
    (other) => other !== version && other.queues.some((queue) => queue.name === name && queue.state === 'polling'),
  );
  const says = version === scene.current ? pollerCheck(scene)?.reason : undefined;
  const why = saysPolled(says) ? ', because it counts pollers that Temporal still lists' : '';
  if (others.length === 0) return says ? [{ text: `The controller says ${says}${why}.` }] : [];
  const countsOthers = controllerHas(scene, 'own-pollers') === false;
  const misled = saysPolled(says) && countsOthers ? `. That makes the controller say ${says}` : '';
  const polls = others.length === 1 ? 'polls' : 'poll';
  return [
    {
      text: say`${listOf(others.map((other, place) => build(other, place === 0)))} ${polls} this queue, but cannot take these tasks${misled}.`,
    },
  ];
}

/** Stands in for the causes that only pods can show. */
function unseenPodsClue({ sees }: Scene, { workload }: Version): Clue[] {
  if (sees.pods || !sees.workloads || !workload) return [];
  return [{ text: `${readyText(workload, 'replica')}. Rollcall cannot read the pods.` }];
}

const noActivePollers: Rule = {
  id: 'NoActivePollers',
  group: 'Symptoms',
  title: 'No active pollers',
  aliases: ['WaitingForPollers'],
  family: 'Silent',
  severity: 'critical',
  severityNote:
    "critical; warning for a pending version, an unused queue of a version that polls others, or a gone pod's own queue",
  firesWhen: 'No live worker of a version polls one of its task queues.',
  meaning:
    "Tasks routed to this version wait, because other versions' workers cannot take them. Temporal lists a dead worker for five minutes more, and the controller's own check (WaitingForPollers) counts those, so both can look fine meanwhile.",
  mend: 'Mend the cause shown with it. If the build dropped the queue on purpose, add it to ignoreTaskQueues.',
  needs: ['pollers'],
  check: (scene) =>
    scene.versions.flatMap((version) =>
      deadQueues(version).map(([name, queues]): Hit => {
        const polled = version.queues.some((queue) => queue.name === name && !queues.includes(queue));
        const types = `${list(queues.map(({ type }) => type))} tasks`;
        const isAbandoned = queues.some(({ podQueue }) => podQueue === 'abandoned');
        return {
          version,
          queue: name,
          variant: isAbandoned ? undefined : [polled && types],
          severity: queues.some(({ health }) => health === 'critical') ? 'critical' : 'warning',
          summary: isAbandoned
            ? say`Tasks wait on ${named(name)}, which belonged to a worker of ${build(version)} that has gone`
            : say`Nothing polls ${named(name)}${polled ? ` for ${types} of` : ' for'} ${build(version)}`,
          impact: isAbandoned
            ? `No other worker will take them, so they wait until they time out. ${waitingTasks(queues)}`
            : say`${stake(scene, version)} ${unserved(queues)}`,
          tasksWait: queues.some((queue) => queue.backlog?.count || isCalled(queue)),
          tasksWaiting: countWaiting(queues),
          evidence: [
            listedPollers(scene, queues),
            ...unseenPodsClue(scene, version),
            ...otherVersionsClue(scene, version, name),
            { text: `No live poller takes ${types}.`, atLabel: 'Last read', at: queues[0]?.reading?.readAt },
          ],
          nextSteps: [
            workerLogs(scene, version),
            ...queues.slice(0, 1).flatMap((queue) => listPollers(scene, queue)),
            ...linkStep('Open the queue in Temporal', taskQueueUrl(scene.site, name)),
          ],
        };
      }),
    ),
};

function isStalled({ state, untaken, pollers, backlog, podQueue }: QueueVerdict): boolean {
  if (untaken !== 'silent' || podQueue === 'abandoned') return false;
  // A restart of Temporal or of a pod also leaves old tasks without a poller, for seconds.
  if (state === 'unknown') return pollers.some((poller) => poller.state === 'stale');
  return state === 'stalled' || (state === 'no-pollers' && (backlog?.count ?? 0) > 0);
}

const backlogStalled: Rule = {
  id: 'BacklogStalled',
  group: 'Symptoms',
  title: 'Backlog stalled',
  family: 'Silent',
  severity: 'warning',
  firesWhen: `The oldest task has waited ${formatDuration(thresholds.backlogStalledMs)}, and for as long the version has neither polled nor been given a task. On a Nexus queue, calls arrive instead of tasks waiting.`,
  meaning:
    'The workers are dead or saturated. This shows before the poller timeout has passed. Current and ramping versions share one backlog, so only the one that does not poll is blamed.',
  mend: "Read the worker's log. If it is working, it needs more slots or replicas.",
  needs: ['pollers', 'backlog'],
  check: (scene) =>
    scene.versions.flatMap((version) =>
      queuesWhere(version, isStalled).map(([name, queues]) => ({
        version,
        queue: name,
        variant: [],
        summary: say`Tasks wait on ${named(name)} and ${build(version)} takes none: its workers are dead or saturated`,
        impact: say`${stake(scene, version)} ${unserved(queues)}`,
        tasksWaiting: countWaiting(queues),
        evidence: queues.map(({ type, reading }) => ({
          text: `This build has not polled for ${type} tasks, or been given one, for at least ${formatDuration(thresholds.backlogStalledMs)}.`,
          atLabel: 'Last read',
          at: reading?.readAt,
        })),
        nextSteps: [workerLogs(scene, version), ...queues.slice(0, 1).flatMap((queue) => listPollers(scene, queue))],
      })),
    ),
};

function capacityClue({ workload, scalers }: Version): Clue[] {
  if (!workload) return [];
  const [scaler] = scalers;
  const room = scaler && workload.wanted >= scaler.max ? 'is at its maximum' : `may go up to ${scaler?.max}`;
  const owner = scaler ? `the autoscaler ${room}` : 'no autoscaler adds more';
  return [{ text: `${readyText(workload, 'replica')}; ${owner}.` }];
}

function isSaturated({ state, health, backlog, untaken }: QueueVerdict): boolean {
  if (state !== 'busy' || !backlog?.count) return false;
  return backlog.ageMs > thresholds.saturatedWaitMs || (health === 'unknown' && untaken === 'silent');
}

function saturationSign(queues: QueueVerdict[]): string {
  const slots = queues.reduce((sum, queue) => sum + queue.fullSlots, 0);
  if (slots > 0) return `Their heartbeats show ${plural(slots, 'slot')} in use and none free.`;
  const limit = queues.find(({ health, reading }) => health !== 'unknown' && reading?.rateLimit)?.reading?.rateLimit;
  if (limit)
    return `The queue is limited to ${plural(Number(limit.toPrecision(2)), 'task')} a second, however many workers it has.`;
  if (queues.some(({ sessionsInUse }) => sessionsInUse)) return 'They are alive, and have no room for another session.';
  if (queues.some(({ health }) => health !== 'unknown')) return 'They take tasks, but not fast enough to keep up.';
  return queues.some(({ aliveWithoutHeartbeat }) => aliveWithoutHeartbeat)
    ? 'They poll for workflow tasks but not for activities, and no heartbeat tells of their slots.'
    : 'They take no task now, and no heartbeat tells whether they are still running one.';
}

const workersSaturated: Rule = {
  id: 'WorkersSaturated',
  group: 'Symptoms',
  title: 'Workers saturated',
  severity: 'warning',
  firesWhen: `A busy queue has tasks that have waited over ${formatDuration(thresholds.saturatedWaitMs)}, or ${formatDuration(thresholds.backlogStalledMs)} if its workers may as well be dead.`,
  meaning:
    'A worker with every slot in use stops polling. A heartbeat or the dispatch rate shows that it is alive; without either, saturated and dead look the same.',
  mend: "Raise the replicas, the autoscaler's maximum or the worker's slots, or find the tasks that hold the slots.",
  needs: ['pollers', 'backlog'],
  check: (scene) =>
    scene.versions.flatMap((version) =>
      queuesWhere(version, isSaturated).map(([name, queues]) => {
        const isAlive = queues.some(({ health }) => health !== 'unknown');
        return {
          version,
          queue: name,
          variant: [isAlive],
          summary: say`The workers of ${build(version)} are ${isAlive ? 'saturated' : 'saturated or dead'} on ${named(name)}`,
          impact: say`${stake(scene, version)} ${waitingTasks(queues)}`,
          tasksWaiting: countWaiting(queues),
          evidence: [
            {
              text: saturationSign(queues),
              at: queues[0]?.reading?.readAt,
              atLabel: 'Last read',
            },
            ...capacityClue(version),
          ],
          nextSteps: [workerLogs(scene, version)],
        };
      }),
    ),
};

const versionNotRegistered: Rule = {
  id: 'VersionNotRegistered',
  group: 'Symptoms',
  title: 'Version not registered',
  family: 'Silent',
  severity: 'warning',
  severityNote: 'warning; critical with no current version',
  firesWhen: 'No worker of the target has polled Temporal within the startup grace, or its pods are failing.',
  meaning:
    "A version exists in Temporal from its first poll. Without a cause in Kubernetes, suspect the worker's TLS settings, its Temporal namespace, or Temporal's cap on deployments per namespace.",
  mend: "Mend the cause shown with it, or read the worker's log for its connection error.",
  needs: ['routing'],
  check: (scene) => {
    const version = scene.candidate;
    if (!version || version.registered || version.inGrace) return [];
    const isUnexplained =
      version.pods.some((pod) => pod.ready) &&
      !version.pods.some((pod) => pod.failing) &&
      strays(scene, version).length === 0;
    const suspects = `Its pods run. Suspect the worker's TLS settings, a Temporal namespace other than ${scene.site?.namespace}, or Temporal's cap on deployments.`;
    return [
      {
        version,
        severity: scene.current ? 'warning' : 'critical',
        summary: say`Target build ${named(version.buildId)} has not registered with Temporal`,
        impact: stake(scene, version),
        evidence: [
          {
            text: `No worker has polled as this build of ${temporalName(scene.ref)}.`,
            at: scene.temporal?.routing?.readAt,
            atLabel: 'Last read',
          },
          ...(isUnexplained ? [{ text: suspects }] : []),
        ],
        nextSteps: [workerLogs(scene, version), ...(scene.temporal?.routing?.exists ? describeRouting(scene) : [])],
      },
    ];
  },
};

/** Tasks beyond the version's own, such as its gate's, wait for an unversioned worker, and none polls. */
function isStranded({ settings, clockLagMs }: Scene, { reading, backlog }: QueueVerdict): boolean {
  if (!reading?.backlog || !backlog || reading.backlog.count <= backlog.count) return false;
  return !reading.pollers.some(
    (poller) => poller.buildId === null && reading.readAt - lastPollOf(poller, clockLagMs) <= settings.pollerTimeoutMs,
  );
}

const noCurrentVersion: Rule = {
  id: 'NoCurrentVersion',
  group: 'Symptoms',
  title: 'No current version',
  severity: 'critical',
  firesWhen: 'Versions are registered, none is current, and tasks wait with no unversioned poller.',
  meaning: 'Without a current version Temporal routes new tasks to unversioned workers, and there are none.',
  mend: 'Let the rollout finish, or make a version current by hand under the Manual strategy.',
  needs: ['routing', 'pollers', 'backlog'],
  check: (scene) => {
    if (scene.current || scene.routing.percentage === 100 || scene.resource?.deletingAt) return [];
    const registered = liveVersions(scene).filter((version) => version.registered);
    // A first version is promoted at the controller's next pass.
    const stranded = registered
      .filter(({ memory }) => scene.now - (memory.registeredAt ?? 0) > 2 * thresholds.controllerPassMs)
      .flatMap((version) => version.queues)
      .filter((queue) => isStranded(scene, queue));
    if (stranded.length === 0) return [];
    const readings = [...new Set(stranded.flatMap(({ reading }) => reading ?? []))];
    const names = [...new Set(stranded.map(({ name }) => name))];
    return [
      {
        summary: say`No version is current, so tasks on ${listNames(names)} go to workers that do not exist`,
        impact: waitingTasks(readings),
        tasksWaiting: countWaiting(readings),
        evidence: [
          {
            text: say`Registered: ${listNames(registered.map(({ buildId }) => buildId))}. No unversioned worker polls.`,
            at: scene.temporal?.routing?.readAt,
            atLabel: 'Last read',
          },
        ],
        nextSteps: [describeResource(scene), ...describeRouting(scene)],
      },
    ];
  },
};

export const symptomRules: Rule[] = [
  noActivePollers,
  backlogStalled,
  workersSaturated,
  somePodsNotPolling,
  taskQueueLimitNear,
  versionNotRegistered,
  noCurrentVersion,
];
