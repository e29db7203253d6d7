import type { Clue, Hit, Rule } from '../findings/rule';
import { named, say } from '../format/sentence';
import { list, readyText } from '../format/text';
import { conditionOf, queueKey } from '../observation';
import { temporalName } from '../observation/ref';
import type { QueueVerdict } from '../scene/badge';
import { controllerHas, controllersOf, isControllerDown } from '../scene/controller';
import { shareOf } from '../scene/phase';
import { activePods } from '../scene/pods';
import type { Scene, Version } from '../scene/scene';
import { progressOf } from '../scene/schedule';
import { workerSpec } from '../scene/worker-container';
import { thresholds } from '../settings/thresholds';
import { isServing } from '../views/health';
import { controllerLogs, describeResource, kubectl, selectorOf, temporalStep, workerLogs } from './commands';
import { build, conditionClue, queuesWhere, stillServes } from './phrases';

/** Controllers up to 1.3 have no manager identity. They leave the routing alone once anyone else has changed it. */
function yieldedTo(scene: Scene): Clue[] {
  const modifier = scene.resource?.lastModifier;
  if (!modifier || controllerHas(scene, 'manager-identity') !== false || modifier === 'try-delete-for-add-version')
    return [];
  const isOwn = controllersOf(scene).some(({ release, namespace }) =>
    ['temporal-worker-controller', `${release}/${namespace}`].includes(modifier),
  );
  const text = `${modifier} last changed the routing. This controller then acts as if Manual, until the version has metadata temporal.io/ignore-last-modifier=true.`;
  return isOwn ? [] : [{ text }];
}

const rolloutStalled: Rule = {
  id: 'RolloutStalled',
  group: 'Rollout',
  title: 'Rollout stalled',
  aliases: ['WaitingForPromotion'],
  severity: 'warning',
  held: true,
  firesWhen:
    "A ramp step or promotion is overdue, or the target's Deployment never becomes Available, and the strategy is not Manual.",
  meaning: 'The controller has no deadline and never aborts a rollout, so it would wait unnoticed.',
  mend: "Mend the cause shown with it, or read the controller's conditions and log.",
  needs: ['resource', 'routing'],
  check: (scene) => {
    const progress = progressOf(scene);
    if (!progress || progress.manual || !['none', 'passed'].includes(progress.gate)) return [];
    const { version, dueAt, nextStep } = progress;
    const isUnavailable = version.registered && !version.reported?.healthyAt && !version.inGrace;
    const isOverdue = dueAt !== null && scene.now > dueAt + thresholds.controllerPassMs;
    if (!isOverdue && !(isUnavailable && dueAt === null)) return [];
    const down = isControllerDown(scene);
    const why = down ? ': the controller has no ready pod' : isUnavailable ? ': its Deployment is not Available' : '';
    const ready = conditionOf(scene.resource?.conditions ?? [], 'Ready');
    return [
      {
        version,
        summary: say`${nextStep ? say`The ramp of ${named(version.buildId)} to ${nextStep.percentage}%` : say`The promotion of ${named(version.buildId)}`} is overdue${why}`,
        controllerDown: down,
        impact: say`${version.traffic > 0 ? `It stays at ${shareOf(version)}` : 'It gets no new workflows'}. ${stillServes(scene)}`,
        evidence: [
          dueAt === null
            ? {
                text: `It has ${readyText(version.workload ?? { ready: 0, wanted: 0 }, 'pod')}.`,
                atLabel: 'Last start',
                at: version.lastStartAt,
              }
            : { text: 'It was due:', at: dueAt },
          ...(ready ? [conditionClue(`The ${scene.kind}`, ready)] : []),
          ...yieldedTo(scene),
        ],
        nextSteps: [
          ...(isUnavailable && !down ? [workerLogs(scene, version)] : []),
          describeResource(scene),
          ...controllerLogs(scene),
        ],
      },
    ];
  },
};

const taskQueueDropped: Rule = {
  id: 'TaskQueueDropped',
  group: 'Rollout',
  title: 'Task queue dropped',
  severity: 'warning',
  held: true,
  firesWhen: 'The target does not poll a queue that the current version does.',
  meaning: 'Temporal may refuse the promotion, because tasks on that queue would have no worker.',
  mend: 'Poll the queue in the new build, or move its work elsewhere first and add it to ignoreTaskQueues.',
  explains: ['RolloutStalled', 'ReconcileBlocked'],
  needs: ['routing', 'pollers'],
  check: (scene) => {
    const { candidate, current } = scene;
    if (!candidate || !current || candidate.inGrace || candidate.memory.queues.length === 0) return [];
    const kept = new Set(candidate.memory.queues.map(queueKey));
    const isDropped = (queue: QueueVerdict): boolean =>
      !['no-pollers', 'retired', 'routed-elsewhere'].includes(queue.state) &&
      !queue.podQueue &&
      !kept.has(queueKey(queue));
    const words = ['worker', 'deployment', 'describe-version', '--deployment-name', temporalName(scene.ref)];
    return queuesWhere(current, isDropped).map(([name, queues]) => {
      const types = `${list(queues.map(({ type }) => type))} tasks`;
      const isPartly = candidate.memory.queues.some((queue) => queue.name === name);
      return {
        version: candidate,
        queue: name,
        variant: [isPartly && types],
        summary: say`Target build ${named(candidate.buildId)} does not poll ${named(name)}${isPartly ? ` for ${types}` : ''}, which ${build(current)} does`,
        impact: 'Temporal may refuse the promotion. If it goes ahead, nothing serves this queue for new workflows.',
        evidence: [
          {
            text: say`It has never polled ${named(name)} for ${types}.`,
            at: candidate.memory.registeredAt,
            atLabel: 'It registered',
          },
        ],
        nextSteps: [
          ...temporalStep(scene, 'List its queues', ...words, '--build-id', candidate.buildId),
          workerLogs(scene, candidate),
        ],
      };
    });
  },
};

function mutableImageHit(scene: Scene, version: Version): Hit[] {
  const worker = workerSpec(scene, version.workload);
  if (!worker) return [];
  const tag = /:([^/:]+)$/.exec(worker.image)?.[1];
  const floats = !worker.image.includes('@') && (tag === undefined || tag === 'latest');
  const running = activePods(version.pods).flatMap((pod) => pod.containers.filter(({ name }) => name === worker.name));
  const digests = new Set(running.flatMap(({ imageId }) => /sha256:\w{12}/.exec(imageId ?? '')?.[0] ?? []));
  if (!floats && digests.size < 2) return [];
  const columns = 'custom-columns=POD:.metadata.name,IMAGE:.status.containerStatuses[*].imageID';
  return [
    {
      version,
      needs: floats ? [] : ['pods'],
      summary: floats
        ? say`The image of ${build(version)} has no fixed tag: ${named(worker.image)}`
        : say`The pods of ${build(version)} run ${digests.size} different images under one tag`,
      impact: 'A push makes no new version, so pinned workflows can meet changed code.',
      evidence: [
        {
          text: say`Image ${named(worker.image)}${digests.size > 0 ? `, running as ${list([...digests].sort())}` : ''}.`,
        },
      ],
      nextSteps: [
        { text: 'Give each build its own tag or digest' },
        {
          text: 'See what each pod runs',
          command: kubectl(scene, 'get', 'pods', '-l', selectorOf(version), '-o', columns),
        },
      ],
    },
  ];
}

const mutableImageTag: Rule = {
  id: 'MutableImageTag',
  group: 'Rollout',
  title: 'Mutable image tag',
  severity: 'info',
  held: true,
  firesWhen: 'A serving version runs latest or no tag, or its pods run different image digests.',
  meaning:
    'The build ID comes from the pod template, so pushing to the same tag changes the code without a new version.',
  mend: 'Give each build its own tag, or pin a digest.',
  needs: ['workloads'],
  check: (scene) =>
    scene.versions.filter(({ phase }) => isServing(phase)).flatMap((version) => mutableImageHit(scene, version)),
};

export const rolloutRules: Rule[] = [rolloutStalled, taskQueueDropped, mutableImageTag];
