import type { Advice, Hit, Rule } from '../findings/rule';
import { listNames, named, type Phrase, say } from '../format/sentence';
import { compareText, plural } from '../format/text';
import type { Poller, QueueReading } from '../observation';
import { temporalName } from '../observation/ref';
import { activePods } from '../scene/pods';
import { identityNames, isOfVersion, judgePoller } from '../scene/pollers';
import type { Scene, Version } from '../scene/scene';
import { kubectl, listPollers, workerLogs } from './commands';
import { deadQueues, liveVersions, podsAre, stake, workerSymptoms } from './phrases';
import { scaledDownMidTask } from './scaled-down-mid-task';

interface Stray {
  poller: Poller;
  reading: QueueReading;
  pod: string;
  lastPollAt: number;
}

/** Live pollers from this version's pods that do not poll as this version, on queues where nothing else does. */
export function strays(scene: Scene, version: Version): Stray[] {
  const otherPods = scene.versions.filter((other) => other !== version).flatMap((other) => other.podMemories);
  return version.queues
    .filter(({ state }) => state !== 'polling')
    .flatMap(({ reading }) =>
      (reading?.pollers ?? []).flatMap((poller): Stray[] => {
        const isOwn = isOfVersion(poller, scene.ref, version.buildId);
        // Pods that share a hostname cannot be told apart.
        if (!reading || isOwn || otherPods.some((pod) => identityNames(poller.identity, pod))) return [];
        const { pod, state, lastPollAt } = judgePoller(poller, version.podMemories, reading.readAt, scene);
        return pod && state === 'live' ? [{ poller, reading, pod, lastPollAt }] : [];
      }),
    )
    .sort(
      (a, b) =>
        compareText(a.poller.identity, b.poller.identity) || compareText(`${a.poller.buildId}`, `${b.poller.buildId}`),
    );
}

function strayHits(scene: Scene, versioned: boolean, describe: (stray: Stray, version: Version) => Phrase): Hit[] {
  return liveVersions(scene).flatMap((version): Hit[] => {
    const stray = strays(scene, version).find(({ poller }) => (poller.buildId !== null) === versioned);
    if (!stray) return [];
    const { poller, reading, pod, lastPollAt } = stray;
    const injected = `{range .spec.template.spec.containers[0].env[?(@.name=="TEMPORAL_DEPLOYMENT_NAME")]}{.name}={.value}{"\\n"}{end}{range .spec.template.spec.containers[0].env[?(@.name=="TEMPORAL_WORKER_BUILD_ID")]}{.name}={.value}{"\\n"}{end}`;
    return [
      {
        version,
        pod,
        summary: describe(stray, version),
        impact: stake(scene, version),
        evidence: [
          {
            text: say`Temporal lists ${named(poller.identity)} as a poller of ${named(reading.name)}.`,
            at: lastPollAt,
            atLabel: 'Last poll',
          },
        ],
        nextSteps: [
          {
            text: versioned
              ? 'Make the worker take both names from these injected variables'
              : 'Turn versioning on in the worker, with these injected variables',
            command: kubectl(scene, 'get', 'deployment', version.workload?.name ?? '', '-o', `jsonpath=${injected}`),
          },
          ...listPollers(scene, reading),
        ],
      },
    ];
  });
}

const workersUnversioned: Rule = {
  id: 'WorkersUnversioned',
  group: 'Causes',
  title: 'Workers are unversioned',
  severity: 'warning',
  firesWhen: "The version's pods poll without deployment options.",
  meaning: 'Temporal cannot tell that they belong to this version, so it never registers and gets no tasks.',
  mend: "Turn versioning on in the worker's deployment options, with TEMPORAL_DEPLOYMENT_NAME and TEMPORAL_WORKER_BUILD_ID.",
  explains: workerSymptoms,
  needs: ['pods', 'pollers'],
  check: (scene) =>
    strayHits(scene, false, ({ reading }) => say`Its pods poll ${named(reading.name)} without versioning`),
};

const workersMisregistered: Rule = {
  id: 'WorkersMisregistered',
  group: 'Causes',
  title: 'Workers use another name',
  severity: 'warning',
  firesWhen: "The version's pods poll under another deployment name or build ID.",
  meaning: 'The worker sets its own name or build ID, so the version that the controller waits for never appears.',
  mend: 'Take both from the injected TEMPORAL_DEPLOYMENT_NAME and TEMPORAL_WORKER_BUILD_ID.',
  explains: workerSymptoms,
  needs: ['pods', 'pollers'],
  check: (scene) =>
    strayHits(
      scene,
      true,
      ({ poller }, { buildId }) =>
        say`Its pods poll as build ${named(poller.buildId ?? '')} of ${poller.deploymentName ? named(poller.deploymentName) : 'no deployment'}, not as ${named(buildId)} of ${named(temporalName(scene.ref))}`,
    ),
};

/** Rollcall holds no variable's value and reads no other namespace, so it cannot tell where else a worker polls. */
function checkSite({ site, kubernetes }: Scene): Advice[] {
  if (!site) return [];
  const address = kubernetes.connection?.hostPort ?? site.address;
  const text = say`Check that the worker connects to namespace ${named(site.namespace)} at ${named(address)}, as TEMPORAL_NAMESPACE and TEMPORAL_ADDRESS tell it. If not, new pods will do no better`;
  return [{ text }];
}

const readyButNotPolling: Rule = {
  id: 'ReadyButNotPolling',
  group: 'Causes',
  title: 'Ready but not polling',
  severity: 'warning',
  firesWhen: 'A queue has no live poller while pods are Ready and not terminating.',
  meaning:
    'The process is frozen, one of its workers has stopped, it cannot reach Temporal, or it polls another Temporal namespace or server. If every deployment on the connection went silent together, suspect the network.',
  mend: "Read the worker's log, then restart its pods. A probe that checks polling lets Kubernetes do that.",
  explains: ['NoActivePollers', 'BacklogStalled', 'GateStuck'],
  needs: ['pods', 'pollers'],
  check: (scene) =>
    liveVersions(scene).flatMap((version): Hit[] => {
      // The silence of one pod's own queue says nothing against the others.
      const silences = deadQueues(version).filter(([, queues]) => !queues.some(({ podQueue }) => podQueue));
      const dead = silences.map(([name]) => name);
      const mayWork = silences.every(([, queues]) => queues.every(({ mayBeRunning }) => mayBeRunning));
      // A pod that has only just restarted has not had time to poll, and stray pollers have rules of their own.
      const settledAt = scene.now - Math.min(scene.settings.startupGraceMs, scene.settings.pollerTimeoutMs);
      const ready = activePods(version.pods).filter(
        (pod) => pod.ready && !pod.failing && (pod.workerStartedAt ?? 0) <= settledAt,
      );
      if (dead.length === 0 || ready.length === 0 || !version.workload?.wanted) return [];
      if (strays(scene, version).length > 0) return [];
      const names = new Set(version.queues.filter(({ state }) => state !== 'retired').map(({ name }) => name));
      const working = [...new Set(version.queues.filter(({ health }) => health === 'healthy').map(({ name }) => name))];
      const whole = working.filter((name) => !dead.includes(name));
      const { total = 0, silent = 0 } = scene.temporal?.neighbours ?? {};
      const together = working.length === 0 && total > 0 && silent === total;
      const pods = `${podsAre(ready.length, activePods(version.pods).length)} Ready`;
      let summary: Phrase = `${pods} but silent: the worker is frozen, cannot reach Temporal, or polls another Temporal namespace`;
      if (working.length > 0) {
        summary = say`${pods}, but polling stopped on ${dead.length} of ${plural(names.size, 'queue')}${whole.length > 0 ? say`; ${listNames(whole)} still ${whole.length === 1 ? 'works' : 'work'}` : ' for one task type'}`;
      }
      if (together) summary = `${pods}, but every deployment on ${scene.site?.address} is silent: suspect the network`;
      const replace = {
        text: `Replace the ${ready.length === 1 ? 'pod' : 'pods'}`,
        command: kubectl(scene, 'delete', 'pod', ...ready.map(({ name }) => name)),
      };
      return [
        {
          version,
          pod: ready[0]?.name,
          summary,
          sharedCause: together ? scene.site?.address : undefined,
          impact: stake(scene, version),
          evidence: [
            ...ready.slice(0, 3).map(({ name, conditions }) => ({
              text: say`${named(name)} is Ready.`,
              atLabel: 'Since',
              at: conditions.find(({ type }) => type === 'Ready')?.changedAt,
            })),
            ...(mayWork
              ? [{ text: 'No heartbeat tells whether long activities hold every slot, which would look the same.' }]
              : []),
          ],
          nextSteps: [workerLogs(scene, version), ...checkSite(scene), ...(mayWork ? [] : [replace])],
        },
      ];
    }),
};

export const workerCauseRules: Rule[] = [
  readyButNotPolling,
  workersUnversioned,
  workersMisregistered,
  scaledDownMidTask,
];
