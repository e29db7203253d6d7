import type { Clue, Hit, Rule } from '../findings/rule';
import { listNames, listOf, named, say } from '../format/sentence';
import { list, plural } from '../format/text';
import { formatDuration } from '../format/time';
import { taskQueueUrl } from '../links/temporal-ui';
import { temporalName } from '../observation/ref';
import type { QueueVerdict } from '../scene/badge';
import { pollerCheck, saysPolled } from '../scene/controller';
import { lastPollOf } from '../scene/pollers';
import type { Scene, Version } from '../scene/scene';
import { thresholds } from '../settings/thresholds';
import { describeResource, describeRouting, linkStep, listPollers, workerLogs } from './commands';
import { build, deadQueues, liveVersions, queuesWhere, stake, waitingTasks } from './phrases';
import { strays } from './worker-causes';

function listedPollers(queues: QueueVerdict[]): Clue {
  const pollers = [...new Map(queues.flatMap((queue) => queue.pollers).map((each) => [each.identity, each])).values()];
  const lastPollAt = Math.max(...queues.map(({ silence }) => silence?.lastPollAt ?? 0)) || null;
  const ghosts = pollers.filter(({ state }) => state === 'ghost').length;
  const why =
    ghosts === 0
      ? 'silent for longer than the poller timeout'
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
  const why = saysPolled(says) ? ', because it counts every poller that Temporal lists' : '';
  if (others.length === 0) return says ? [{ text: `The controller says ${says}${why}.` }] : [];
  const misled = saysPolled(says) ? `, though it makes the controller say ${says}` : '';
  const polls = others.length === 1 ? 'polls' : 'poll';
  return [
    {
      text: say`${listOf(others.map((other, place) => build(other, place === 0)))} ${polls} this queue, which does not help${misled}.`,
    },
  ];
}

/** Stands in for the causes that only pods can show. */
function unseenPodsClue({ sees }: Scene, { workload }: Version): Clue[] {
  if (sees.pods || !sees.workloads || !workload) return [];
  return [{ text: `${workload.ready} of ${plural(workload.wanted, 'replica')} ready. Rollcall cannot read the pods.` }];
}

const noActivePollers: Rule = {
  id: 'NoActivePollers',
  group: 'Symptoms',
  title: 'No active pollers',
  aliases: ['WaitingForPollers'],
  family: 'Silent',
  severity: 'critical',
  severityNote: 'critical; warning for a pending version, or for an unused queue of a version that polls others',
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
        return {
          version,
          queue: name,
          variant: [polled && types],
          severity: queues.some(({ health }) => health === 'critical') ? 'critical' : 'warning',
          summary: say`Nothing polls ${named(name)}${polled ? ` for ${types} of` : ' for'} ${build(version)}`,
          impact: say`${stake(scene, version)} ${waitingTasks(queues)}`,
          tasksWait: queues.some(({ backlog }) => backlog?.count),
          evidence: [
            listedPollers(queues),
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

function isStalled({ state, backlog, reading, pollers }: QueueVerdict): boolean {
  if (!backlog || !reading || ['idle', 'starting', 'busy', 'retired'].includes(state)) return false;
  // A restart of Temporal or of a pod also leaves old tasks without a poller, for seconds.
  if (state === 'unknown' && !pollers.some((poller) => poller.state === 'stale')) return false;
  const queuedAt = reading.readAt - backlog.ageMs;
  const polledSince = pollers.some((poller) => poller.state !== 'ghost' && poller.lastPollAt > queuedAt);
  return (
    backlog.count > 0 && backlog.ageMs >= thresholds.backlogStalledMs && backlog.dispatchRate === 0 && !polledSince
  );
}

const backlogStalled: Rule = {
  id: 'BacklogStalled',
  group: 'Symptoms',
  title: 'Backlog stalled',
  family: 'Silent',
  severity: 'warning',
  firesWhen: `The oldest task has waited ${formatDuration(thresholds.backlogStalledMs)}, nothing is dispatched, and no poll is newer than that task.`,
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
        impact: say`${stake(scene, version)} ${waitingTasks(queues)}`,
        evidence: queues.map(({ type, reading }) => ({
          text: `No ${type} task is being dispatched, and this build has not polled since the oldest one arrived.`,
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
  return [{ text: `${workload.ready} of ${plural(workload.wanted, 'replica')} ready; ${owner}.` }];
}

const workersSaturated: Rule = {
  id: 'WorkersSaturated',
  group: 'Symptoms',
  title: 'Workers saturated',
  severity: 'warning',
  firesWhen: `A busy queue has tasks that have waited over ${formatDuration(thresholds.saturatedWaitMs)}.`,
  meaning:
    'A worker with every slot in use stops polling. A heartbeat shows that it is alive; without one, saturated and dead look the same.',
  mend: "Raise the replicas, the autoscaler's maximum or the worker's slots, or find the tasks that hold the slots.",
  needs: ['pollers', 'backlog'],
  check: (scene) =>
    scene.versions.flatMap((version) =>
      queuesWhere(
        version,
        ({ state, backlog }) => state === 'busy' && !!backlog?.count && backlog.ageMs > thresholds.saturatedWaitMs,
      ).map(([name, queues]) => {
        const slots = queues.reduce((sum, queue) => sum + queue.fullSlots, 0);
        return {
          version,
          queue: name,
          variant: [slots > 0],
          summary: say`The workers of ${build(version)} are ${slots > 0 ? 'saturated' : 'saturated or dead'} on ${named(name)}`,
          impact: say`${stake(scene, version)} ${waitingTasks(queues)}`,
          evidence: [
            {
              text:
                slots > 0
                  ? `Their heartbeats show ${plural(slots, 'slot')} in use and none free.`
                  : 'They poll for workflow tasks but not for activities, and send no heartbeat.',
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
    const names = [...new Set(stranded.map(({ name }) => name))];
    return [
      {
        summary: say`No version is current, so tasks on ${listNames(names)} go to workers that do not exist`,
        impact: waitingTasks([...new Set(stranded.flatMap(({ reading }) => reading ?? []))]),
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
  versionNotRegistered,
  noCurrentVersion,
];
