import type { Hit, Rule } from '../findings/rule';
import { named, type Phrase, say } from '../format/sentence';
import { plural } from '../format/text';
import type { Container, ContainerExit } from '../observation';
import { controllerHas } from '../scene/controller';
import { activePods, hasRecovered, type PodState } from '../scene/pods';
import type { Scene, Version } from '../scene/scene';
import { isServing } from '../views/health';
import { kubectl, patchReplicas, resumeScaler } from './commands';
import { deadQueues, liveVersions, pinnedCount, podsAre, stake, workerSymptoms } from './phrases';
import { podsCannotStart } from './pods-cannot-start';

function lastExit(container: Container): ContainerExit | null {
  return container.exit ?? container.previousExit;
}

function crashOf(pod: PodState, { now, settings }: Scene): Container | undefined {
  return pod.containers
    .filter((each) => pod.crashing.includes(each) || lastExit(each)?.reason === 'OOMKilled')
    .find((each) => !hasRecovered(each, settings.startupGraceMs, now));
}

function memoryLimit(version: Version, container: string): string {
  const spec = version.workloads.flatMap(({ containers }) => containers).find(({ name }) => name === container);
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
  meaning:
    'One restart is not a fault, unless memory ran out. The finding ends once the container has run for the startup grace.',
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
      const what = say`${container.init ? 'init ' : ''}container ${named(container.name)}${exit ? `, exit ${exit.code}` : ''}`;
      // Before its first restart, a container has no previous log.
      const logs = ['logs', pod.name, '-c', container.name, ...(container.previousExit ? ['--previous'] : [])];
      return [
        {
          version,
          pod: pod.name,
          title: oom ? 'Out of memory' : 'Crash loop',
          summary: say`${podsAre(crashes.length, pods.length)} ${doing}: ${what}${oom ? `, out of memory${memoryLimit(version, container.name)}` : ''}`,
          impact: stake(scene, version),
          evidence: crashes.slice(0, 3).map((crash) => ({
            text: say`${named(crash.pod.name)} has restarted ${plural(crash.container.restarts, 'time')}${crash.exit?.reason ? ` (${crash.exit.reason})` : ''}.`,
            atLabel: 'Last exit',
            at: crash.exit?.finishedAt,
          })),
          nextSteps: [
            { text: 'Read the log of the run that crashed', command: kubectl(scene, ...logs) },
            { text: 'Describe the pod', command: kubectl(scene, 'describe', 'pod', pod.name) },
            ...(oom
              ? [
                  {
                    text: say`Raise the memory limit of ${named(container.name)} in the ${scene.kind}, or go back to a build that fits`,
                  },
                ]
              : []),
          ],
        },
      ];
    }),
};

function holder(scene: Scene, { scalers, workload }: Version): Phrase {
  const [scaler] = scalers;
  if (scene.resource?.replicas === 0) return `the ${scene.kind} sets replicas to 0`;
  if (scaler?.paused) return say`${named(scaler.name)} is paused`;
  if (scaler?.kind === 'HorizontalPodAutoscaler')
    return say`${named(scaler.name)} is an HPA, which never scales up from zero`;
  if (scaler && !scaler.ready) return say`${named(scaler.name)} is not ready`;
  if (scaler?.min) return say`${named(scaler.name)} has not restored its minimum of ${scaler.min}`;
  if (scaler) return say`${named(scaler.name)} does not wake it, though tasks wait`;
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
      const revival = controllerHas(scene, 'revives-draining')
        ? 'This controller should scale a draining version back up, so check that it runs.'
        : 'Controller 1.11 and later scale a draining version back up.';
      const paused = version.scalers.find((scaler) => scaler.paused);
      const scaleUp =
        scene.resource?.replicas === 0
          ? patchReplicas(scene, 1)
          : ['scale', 'deployment', ...version.workloads.map(({ name }) => name), '--replicas=1'];
      return [
        {
          version,
          summary: say`It has zero replicas: ${holder(scene, version)}`,
          impact:
            draining && version.pinned?.count !== 0 ? `This strands ${pinnedCount(version)}.` : stake(scene, version),
          evidence: [
            { text: say`${named(workload.name)} wants 0 replicas.`, at: version.memory.zeroAt, atLabel: 'First seen' },
            ...(draining ? [{ text: revival }] : []),
          ],
          // KEDA puts a paused version back at its paused count.
          nextSteps: [
            paused ? resumeScaler(scene, paused.name) : { text: 'Scale it up', command: kubectl(scene, ...scaleUp) },
          ],
        },
      ];
    }),
};

export const podCauseRules: Rule[] = [podsCrashing, podsCannotStart, scaledToZero];
