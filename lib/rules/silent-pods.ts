import type { Advice, Hit, Rule } from '../findings/rule';
import { listNames, named, say } from '../format/sentence';
import { plural } from '../format/text';
import { activePods } from '../scene/pods';
import type { Scene } from '../scene/scene';
import { type SilentPod, silentPods } from '../scene/silent-pods';
import { kubectl, workerLogs } from './commands';
import { build, liveVersions, podsAre, stake } from './phrases';

const WARNING_SHARE = 1 / 3;
const SHOWN_PODS = 5;

function replaceStep(scene: Scene, silent: SilentPod[]): Advice[] {
  const names = silent.filter(({ isLifeless }) => isLifeless).map(({ pod }) => pod.name);
  if (names.length === 0) return [];
  const text = `Replace the silent ${names.length === 1 ? 'pod' : 'pods'}`;
  return [{ text, command: kubectl(scene, 'delete', 'pod', ...names) }];
}

export const somePodsNotPolling: Rule = {
  id: 'SomePodsNotPolling',
  group: 'Symptoms',
  title: 'Some pods are not polling',
  severity: 'warning',
  severityNote: 'info; warning from a third of the pods',
  firesWhen:
    'Ready pods that used to poll have been silent for the poller timeout, while others serve. It takes five minutes if only the root partition can be read and no heartbeat has stopped.',
  meaning:
    'Their workers are frozen, have stopped, or cannot reach Temporal. The version has less capacity than its replica count says. Rollcall can tell only where identities name pods, and leaves out pods that may be saturated.',
  mend: "Read a silent pod's log, then replace it. A probe that checks polling lets Kubernetes do that.",
  needs: ['pods', 'pollers'],
  check: (scene) =>
    liveVersions(scene).flatMap((version): Hit[] => {
      const silent = silentPods(scene, version);
      if (silent.length === 0) return [];
      const pods = silent.map(({ pod }) => pod);
      const total = activePods(version.pods).length;
      const polls = silent.flatMap(({ queue }) => queue.pollers).filter(({ state }) => state === 'live');
      const serving = new Set(polls.map(({ pod, identity }) => pod ?? identity));
      return [
        {
          version,
          pod: pods[0]?.name,
          severity: silent.length / total >= WARNING_SHARE ? 'warning' : 'info',
          summary: say`${podsAre(silent.length, total)} Ready but not polling for ${build(version)}: ${listNames(pods.map(({ name }) => name))}`,
          impact: say`${stake(scene, version)} Its work falls on ${plural(serving.size, 'other pod')}.`,
          evidence: silent.slice(0, SHOWN_PODS).map(({ pod, queue, lastPollAt }) => ({
            text: say`${named(pod.name)} no longer polls ${named(queue.name)} or any other queue.`,
            at: lastPollAt,
            atLabel: 'Last poll',
          })),
          nextSteps: [workerLogs(scene, version, pods), ...replaceStep(scene, silent)],
        },
      ];
    }),
};
