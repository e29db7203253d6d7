import type { Hit, Rule } from '../findings/rule';
import { named, type Phrase, say, withFullStop } from '../format/sentence';
import { plural, sentence } from '../format/text';
import type { Condition, Workload } from '../observation';
import { conditionOf, newestFirst, whyOf } from '../observation';
import { activePods, type PodState } from '../scene/pods';
import type { Scene, Version } from '../scene/scene';
import { isServing } from '../views/health';
import { controllerLogs, describePods, describeResource, kubectl } from './commands';
import { build, deadQueues, liveVersions, podsAre, stake, workerSymptoms } from './phrases';

interface StartFailure {
  title: string;
  what: Phrase;
  detail: string | null;
  at: number | null;
}

function podFailure(pod: PodState, version: Version, { now, settings }: Scene): StartFailure | null {
  const [blocked] = pod.blocked;
  if (blocked) {
    const detail = blocked.waiting?.message ?? blocked.waiting?.reason ?? null;
    const at = version.events.find((event) => event.objectName === pod.name && event.warning)?.lastAt ?? pod.createdAt;
    return /Image|Registry/.test(blocked.waiting?.reason ?? '')
      ? { title: 'Image cannot be pulled', what: say`unable to pull ${named(blocked.image)}`, detail, at }
      : {
          title: 'Bad container configuration',
          what: `unable to create container ${blocked.name}: ${detail}`,
          detail,
          at,
        };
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
    const failure = podFailure(pod, version, scene);
    return failure ? [{ pod, ...failure }] : [];
  });
  const [first] = stuck;
  if (!first) return null;
  return {
    version,
    needs: ['pods'],
    pod: first.pod.name,
    title: first.title,
    summary: say`${podsAre(stuck.length, pods.length)} ${first.what}`,
    impact: stake(scene, version),
    evidence: stuck
      .slice(0, 3)
      .map(({ pod, detail, at }) => ({ text: withFullStop(say`${named(pod.name)}: ${detail ?? 'pending'}`), at })),
    nextSteps: [
      describePods(
        scene,
        version,
        stuck.map(({ pod }) => pod),
      ),
    ],
  };
}

function refusedPods(scene: Scene, version: Version): Hit | null {
  const failureOf = (each?: Workload): Condition | undefined => conditionOf(each?.conditions ?? [], 'ReplicaFailure');
  // A quota that refuses only a surge pod, or a refusal that passes, leaves the version as able as before.
  const workload = version.workloads.find((each) => failureOf(each)?.status && each.ready < each.wanted);
  const failure = failureOf(workload);
  if (!workload || !failure || version.inGrace) return null;
  return {
    version,
    title: /quota/i.test(failure.message ?? '') ? 'Quota exceeded' : 'Pods refused',
    summary: `Kubernetes refuses to create its pods: ${whyOf(failure)}`,
    impact: stake(scene, version),
    evidence: [
      {
        text: say`${named(workload.name)} has ${workload.ready} of ${plural(workload.wanted, 'pod')} ready.`,
        at: failure.changedAt,
        atLabel: 'Refused since',
      },
    ],
    nextSteps: [{ text: 'Describe the Deployment', command: kubectl(scene, 'describe', 'deployment', workload.name) }],
  };
}

function missingWorkload(scene: Scene, version: Version): Hit | null {
  // A routed build whose workers run elsewhere needs no Deployment here.
  const isMissed = isServing(version.phase) ? deadQueues(version).length > 0 : !version.inGrace;
  if (version.workload || !isMissed) return null;
  const failure =
    version.isTarget && newestFirst(scene.kubernetes.events).find(({ reason }) => reason === 'DeploymentCreateFailed');
  return {
    version,
    needs: isServing(version.phase) ? ['pollers'] : [],
    title: 'Deployment missing',
    summary: say`No Deployment exists for ${build(version)}`,
    impact: stake(scene, version),
    evidence: [
      { text: `The ${scene.kind} owns none with this build ID.`, at: version.memory.zeroAt, atLabel: 'First seen' },
      ...(failure ? [{ text: sentence(failure.message), at: failure.lastAt }] : []),
      ...(version.isTarget
        ? []
        : [{ text: "Only the target's Deployment is recreated: restore this build's pod template." }]),
    ],
    nextSteps: [describeResource(scene), ...controllerLogs(scene)],
  };
}

export const podsCannotStart: Rule = {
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
  needs: ['workloads'],
  check: (scene) =>
    liveVersions(scene).flatMap(
      (version) => stuckPods(scene, version) ?? refusedPods(scene, version) ?? missingWorkload(scene, version) ?? [],
    ),
};
