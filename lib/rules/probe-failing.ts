import type { Hit, Rule } from '../findings/rule';
import { named, say } from '../format/sentence';
import { plural } from '../format/text';
import { activePods } from '../scene/pods';
import type { Scene, Version } from '../scene/scene';
import { containerLogs, describePods, lastRunLogs } from './commands';
import { liveVersions, podsAre, stake, workerSymptoms } from './phrases';

function probeHit(scene: Scene, version: Version): Hit[] {
  const pods = activePods(version.pods);
  const all = pods.flatMap((pod) => pod.probes.map((failure) => ({ pod, ...failure })));
  const first = all.find(({ kills }) => kills) ?? all[0];
  if (!first) return [];
  const { pod, container, probe, kills, message } = first;
  const failures = all.filter((each) => each.kills === kills && each.container.name === container.name);
  const affected = failures.map((each) => each.pod);
  const isPolled = version.queues.length > 0 && version.queues.every(({ state }) => state === 'polling');
  const waits = version === scene.candidate ? ' The rollout waits for its pods to be ready.' : '';
  // A startup probe says how long a start may take, and kills the container after that.
  const isSlowStart = isPolled && !waits && all.every((each) => each.probe === 'startup' && !each.kills);
  return [
    {
      version,
      ...(isSlowStart && { severity: 'info' }),
      pod: pod.name,
      summary: say`${podsAre(failures.length, pods.length)} ${kills ? 'being restarted' : 'kept unready'} by the ${probe} probe of container ${named(container.name)}${message ? `: ${message}` : ''}`,
      impact: !kills && isPolled ? `Its task queues are still polled.${waits}` : stake(scene, version),
      evidence: failures.slice(0, 3).map((each) => ({
        text: kills
          ? say`${named(each.pod.name)} has restarted ${plural(each.container.restarts, 'time')}.`
          : say`${named(each.pod.name)} runs, and is not ready.`,
        atLabel: kills ? 'Last killed' : 'Since',
        at: each.at,
      })),
      nextSteps: [
        kills
          ? {
              text: 'Read the log of the run that was killed',
              command: lastRunLogs(scene, version, affected, container),
            }
          : { text: "Read the container's log", command: containerLogs(scene, version, affected, container) },
        { ...describePods(scene, version, affected), text: 'See the probe and its Events' },
        { text: `If the container is well, correct or loosen the probe in the ${scene.kind}` },
      ],
    },
  ];
}

export const probeFailing: Rule = {
  id: 'ProbeFailing',
  group: 'Causes',
  title: 'Probe failing',
  aliases: ['Unhealthy'],
  severity: 'warning',
  severityNote: 'warning; info for a slow start while other pods poll',
  firesWhen:
    'A liveness or startup probe gets a container killed, or a probe keeps it unready past the startup grace and the hold time.',
  meaning:
    'A worker that is told to stop often exits with 0, so only the Events show why it restarts. The finding stays between kills. An unready worker still polls, but holds up a rollout.',
  mend: "Read the probe's message and the container's log. Mend what the probe checks, or its port, path or timing.",
  explains: workerSymptoms,
  needs: ['pods'],
  check: (scene) => liveVersions(scene).flatMap((version) => probeHit(scene, version)),
};
