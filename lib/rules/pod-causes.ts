import type { Hit, Rule } from '../findings/rule';
import { named, say } from '../format/sentence';
import { plural } from '../format/text';
import type { Container, ContainerExit } from '../observation';
import { activePods, hasRecovered, type PodState } from '../scene/pods';
import type { Scene, Version } from '../scene/scene';
import { kubectl } from './commands';
import { liveVersions, podsAre, stake, workerSymptoms } from './phrases';
import { podsCannotStart } from './pods-cannot-start';
import { scaledToZero } from './scaled-to-zero';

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

export const podCauseRules: Rule[] = [podsCrashing, podsCannotStart, scaledToZero];
