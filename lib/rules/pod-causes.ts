import { controllerFrom } from '../assess/controller';
import { activePods, type PodState } from '../assess/pods';
import { conditionOf } from '../assess/scalers';
import type { Scene, Version } from '../assess/scene';
import type { Hit, Rule } from '../findings/rule';
import { isServing } from '../health';
import type { Container, ContainerExit } from '../observation';
import { plural } from '../text';
import { controllerLogs, describeResource, kubectl, resourceName } from './commands';
import { build, deadQueues, liveVersions, pinnedCount, sentence, stake } from './phrases';

/** What goes wrong when a version has no working pod. */
export const workerSymptoms = [
  'NoActivePollers',
  'BacklogStalled',
  'VersionNotRegistered',
  'GateStuck',
  'RolloutStalled',
];

/** "Its pod is", "Both pods are", "1 of 3 pods is". */
function podsAre(count: number, total: number): string {
  if (count < total) return `${count} of ${total} pods ${count === 1 ? 'is' : 'are'}`;
  return ['The pod is', 'Both pods are'][count - 1] ?? `All ${count} pods are`;
}

function lastExit(container: Container): ContainerExit | null {
  return container.exit ?? container.previousExit;
}

/** A container that has run through the startup grace since has recovered. */
function crashOf(pod: PodState, { now, settings }: Scene): Container | undefined {
  return pod.containers
    .filter((each) => pod.crashing.includes(each) || lastExit(each)?.reason === 'OOMKilled')
    .filter((each) => each.exit?.code !== 0 || !each.init)
    .find((each) => each.startedAt === null || now - each.startedAt < settings.startupGraceMs);
}

function memoryLimit(version: Version, container: string): string {
  const spec = version.workload?.containers.find(({ name }) => name === container);
  const limit = spec?.resources.find(({ name }) => name === 'limits.memory')?.value;
  const change = version.memory.changes?.items.find(
    (each) => each.container === container && each.name === 'limits.memory',
  );
  if (!limit) return '';
  return `, limit ${limit}${change ? ` (${change.from ?? 'none'} in the previous build)` : ''}`;
}

const podsCrashing: Rule = {
  id: 'PodsCrashing',
  group: 'Causes',
  title: 'Pods crashing',
  aliases: ['CrashLoopBackOff', 'OOMKilled'],
  severity: 'warning',
  firesWhen: 'A container or init container is in a crash loop, was killed for memory, or keeps exiting.',
  meaning: 'One restart is not a fault. The finding ends once the container has run for the startup grace.',
  mend: 'Read the log of the run that crashed. After an OOM kill, raise the memory limit.',
  explains: workerSymptoms,
  needs: ['pods'],
  check: (scene) =>
    liveVersions(scene).flatMap((version): Hit[] => {
      const pods = activePods(version.pods);
      const crashes = pods.flatMap((pod) => {
        const container = crashOf(pod, scene);
        return container ? [{ pod, container, exit: lastExit(container) }] : [];
      });
      const [first] = crashes;
      if (!first) return [];
      const { pod, container, exit } = first;
      const oom = exit?.reason === 'OOMKilled';
      const doing = crashes.some((crash) => crash.pod.crashing.length > 0) ? 'crash-looping' : 'restarting';
      const what = `${container.init ? 'init ' : ''}container ${container.name}${exit ? `, exit ${exit.code}` : ''}`;
      // While a container lies terminated, its own log is the one that crashed.
      const logs = ['logs', pod.name, '-c', container.name, ...(container.previousExit ? ['--previous'] : [])];
      return [
        {
          version,
          pod: pod.name,
          title: oom ? 'Out of memory' : 'Crash loop',
          summary: `${podsAre(crashes.length, pods.length)} ${doing}: ${what}${oom ? memoryLimit(version, container.name) : ''}`,
          impact: stake(scene, version),
          evidence: crashes.slice(0, 3).map((crash) => ({
            text: `${crash.pod.name} has restarted ${plural(crash.container.restarts, 'time')}. Last exit (${crash.exit?.reason ?? 'no reason given'}):`,
            at: crash.exit?.finishedAt,
          })),
          nextSteps: [
            { text: 'Read the log of the run that crashed', command: kubectl(scene, ...logs) },
            { text: 'Describe the pod', command: kubectl(scene, 'describe', 'pod', pod.name) },
          ],
          names: [container.name],
        },
      ];
    }),
};

interface Obstacle {
  title: string;
  what: string;
  detail: string | null;
  at: number | null;
  names?: string[];
}

function podObstacle(pod: PodState, version: Version, { now, settings }: Scene): Obstacle | null {
  const [blocked] = pod.blocked;
  if (blocked) {
    const detail = blocked.waiting?.message ?? blocked.waiting?.reason ?? null;
    const at = version.events.find((event) => event.objectName === pod.name && event.warning)?.lastAt ?? pod.createdAt;
    return /Image|Registry/.test(blocked.waiting?.reason ?? '')
      ? { title: 'Image cannot be pulled', what: `unable to pull ${blocked.image}`, detail, at, names: [blocked.image] }
      : { title: 'Bad container configuration', what: `unable to create ${blocked.name}: ${detail}`, detail, at };
  }
  // New nodes and volumes take their time.
  if (pod.phase !== 'Pending' || now - pod.createdAt < settings.startupGraceMs || pod.failing) return null;
  const scheduled = conditionOf(pod.conditions, 'PodScheduled');
  if (scheduled?.status === false) {
    const { message, changedAt } = scheduled;
    return {
      title: 'Unschedulable',
      what: `waiting for a node: ${message ?? 'none fits'}`,
      detail: message,
      at: changedAt,
    };
  }
  const event = version.events.find((each) => each.objectName === pod.name && each.warning);
  const title = /Mount|Volume/.test(event?.reason ?? '') ? 'Volume not ready' : 'Pod stuck';
  const what = event ? `stuck: ${event.message}` : 'still pending';
  return { title, what, detail: event?.message ?? null, at: event?.lastAt ?? pod.createdAt };
}

function stuckPods(scene: Scene, version: Version): Hit | null {
  const pods = activePods(version.pods);
  const stuck = pods.flatMap((pod) => {
    const obstacle = podObstacle(pod, version, scene);
    return obstacle ? [{ pod, ...obstacle }] : [];
  });
  const [first] = stuck;
  if (!first) return null;
  return {
    version,
    pod: first.pod.name,
    title: first.title,
    summary: `${podsAre(stuck.length, pods.length)} ${first.what}`,
    impact: stake(scene, version),
    evidence: stuck
      .slice(0, 3)
      .map(({ pod, detail, at }) => ({ text: sentence(`${pod.name}: ${detail ?? 'pending'}`), at })),
    nextSteps: [{ text: 'Describe the pod', command: kubectl(scene, 'describe', 'pod', first.pod.name) }],
    names: first.names ?? [],
  };
}

function refusedPods(scene: Scene, version: Version): Hit | null {
  const { workload } = version;
  const failure = conditionOf(workload?.conditions ?? [], 'ReplicaFailure');
  // A quota that refuses only a surge pod, or a refusal that passes, leaves the version as able as before.
  if (!workload || !failure?.status || version.inGrace || workload.ready >= workload.wanted) return null;
  return {
    version,
    title: /quota/i.test(failure.message ?? '') ? 'Quota exceeded' : 'Pods refused',
    summary: `Kubernetes refuses to create its pods: ${failure.message ?? failure.reason}`,
    impact: stake(scene, version),
    evidence: [
      { text: `${workload.name} has ${workload.ready} of ${workload.wanted} pods ready.`, at: failure.changedAt },
    ],
    nextSteps: [{ text: 'Describe the Deployment', command: kubectl(scene, 'describe', 'deployment', workload.name) }],
    names: [workload.name],
  };
}

function missingWorkload(scene: Scene, version: Version): Hit | null {
  // A routed build whose workers run elsewhere needs no Deployment here.
  const isMissed = isServing(version.phase) ? deadQueues(version).length > 0 : !version.inGrace;
  if (version.workload || !isMissed) return null;
  const failure = scene.kubernetes.events.find((event) => event.reason === 'DeploymentCreateFailed');
  return {
    version,
    title: 'Deployment missing',
    summary: `No Deployment exists for ${build(version)}`,
    impact: stake(scene, version),
    evidence: [
      { text: 'The WorkerDeployment owns none with this build ID.', at: version.memory.zeroAt },
      ...(failure ? [{ text: sentence(failure.message), at: failure.lastAt }] : []),
      ...(version.isTarget
        ? []
        : [{ text: "The controller recreates only the target's: restore this build's template." }]),
    ],
    nextSteps: [describeResource(scene), ...controllerLogs(scene)],
  };
}

const podsCannotStart: Rule = {
  id: 'PodsCannotStart',
  group: 'Causes',
  title: 'Pods cannot start',
  aliases: ['ImagePullBackOff', 'ErrImagePull', 'CreateContainerConfigError', 'Unschedulable'],
  severity: 'warning',
  firesWhen:
    'An image cannot be pulled, or a ConfigMap or Secret is missing; or, past the startup grace, a pod has no node or volume, a quota refuses it, or the Deployment does not exist.',
  meaning: 'The worker never runs, so it has no log. The finding names the object or image at fault.',
  mend: 'Create or correct what it names. A corrected image tag is a new build.',
  explains: workerSymptoms,
  needs: ['pods'],
  check: (scene) =>
    liveVersions(scene).flatMap(
      (version) => stuckPods(scene, version) ?? refusedPods(scene, version) ?? missingWorkload(scene, version) ?? [],
    ),
};

function holder(scene: Scene, { scalers, workload }: Version): string {
  const [scaler] = scalers;
  if (scene.resource?.replicas === 0) return 'the WorkerDeployment sets replicas to 0';
  if (scaler?.paused) return `${scaler.name} is paused`;
  if (scaler?.kind === 'HorizontalPodAutoscaler') return `${scaler.name} is an HPA, which never scales up from zero`;
  if (scaler) return `${scaler.name} ${scaler.ready ? 'does not wake it, though tasks wait' : 'is not ready'}`;
  return `${workload?.scaledBy ?? 'someone'} scaled it down, and no autoscaler wakes it`;
}

const scaledToZero: Rule = {
  id: 'ScaledToZero',
  group: 'Causes',
  title: 'Scaled to zero',
  severity: 'warning',
  firesWhen: 'A serving version has zero replicas and nothing wakes it.',
  meaning:
    'Resting at zero under a working KEDA scaler is normal, and is not this. A draining version at zero strands its pinned workflows; from 1.11 the controller scales it back up.',
  mend: 'Scale it up, or release whoever holds it at zero.',
  explains: ['NoActivePollers', 'BacklogStalled'],
  needs: ['workloads', 'autoscalers', 'pollers'],
  check: (scene) =>
    scene.versions.flatMap((version): Hit[] => {
      const { workload } = version;
      if (!isServing(version.phase) || workload?.wanted !== 0 || deadQueues(version).length === 0) return [];
      const draining = version.phase === 'draining';
      const revival = controllerFrom(scene, 11)
        ? 'This controller should scale a draining version back up, so check that it runs.'
        : 'Controller 1.11 and later scale a draining version back up.';
      const scaleUp =
        scene.resource?.replicas === 0
          ? ['patch', resourceName(scene), '--type=merge', '-p', '{"spec":{"replicas":1}}']
          : ['scale', 'deployment', workload.name, '--replicas=1'];
      return [
        {
          version,
          summary: `It has zero replicas: ${holder(scene, version)}`,
          impact: draining ? `This strands ${pinnedCount(version)}.` : stake(scene, version),
          evidence: [
            { text: `${workload.name} wants 0 replicas.`, at: version.memory.zeroAt },
            ...(draining ? [{ text: revival }] : []),
          ],
          nextSteps: [{ text: 'Scale it up', command: kubectl(scene, ...scaleUp) }],
          names: [workload.name, ...version.scalers.map(({ name }) => name)],
        },
      ];
    }),
};

export const podCauseRules: Rule[] = [podsCrashing, podsCannotStart, scaledToZero];
