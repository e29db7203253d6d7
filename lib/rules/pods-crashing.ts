import type { Hit, Rule } from '../findings/rule';
import { named, say } from '../format/sentence';
import { plural } from '../format/text';
import type { Container } from '../observation';
import { crashOf } from '../scene/crashes';
import { activePods, hasRecovered, lastExit, type PodState } from '../scene/pods';
import type { Scene, Version } from '../scene/scene';
import { describePods, lastRunLogs } from './commands';
import { liveVersions, podsAre, stake, workerSymptoms } from './phrases';

interface Crash {
  pod: PodState;
  container: Container;
}

function crashesOf(pod: PodState, { now, settings }: Scene): Crash[] {
  return pod.containers
    .filter(
      (each) => pod.nodeLostAt === null && !pod.probes.some(({ kills, container }) => kills && container === each),
    )
    .filter((each) => pod.crashing.includes(each) || lastExit(each)?.reason === 'OOMKilled')
    .filter((each) => !hasRecovered(each, settings.startupGraceMs, now))
    .map((container) => ({ pod, container }));
}

function memoryLimit(version: Version, container: string): string {
  const specs = version.workloads.flatMap(({ containers, initContainers = [] }) => [...containers, ...initContainers]);
  const limit = specs.find(({ name }) => name === container)?.resources.find(({ name }) => name === 'limits.memory');
  const change = version.memory.changes?.items.find(
    (each) => each.container === container && each.name === 'limits.memory' && !each.drift,
  );
  if (!limit) return '';
  return `, memory limit ${limit.value}${change ? ` (${change.from ?? 'none'} in the previous build)` : ''}`;
}

function evidenceOf(crashes: Crash[]): Hit['evidence'] {
  return crashes.slice(0, 3).map(({ pod, container }) => {
    const exit = lastExit(container);
    return {
      text: say`${named(pod.name)} has restarted ${plural(container.restarts, 'time')}${exit?.reason ? ` (${exit.reason})` : ''}.`,
      atLabel: 'Last exit',
      at: exit?.finishedAt,
    };
  });
}

/** Told of one container: the worker, if it is among them. */
function crashHit(scene: Scene, version: Version, pods: PodState[]): Hit | undefined {
  const all = pods.flatMap((pod) => crashesOf(pod, scene));
  const first = all.find(({ pod, container }) => pod.workers.includes(container)) ?? all[0];
  if (!first) return undefined;
  const { pod, container } = first;
  const crashes = all.filter((each) => each.container.name === container.name);
  const affected = crashes.map((each) => each.pod);
  const exit = lastExit(container);
  const oom = exit?.reason === 'OOMKilled';
  const doing = crashes.some((each) => each.pod.crashing.includes(each.container)) ? 'crash-looping' : 'restarting';
  const what = say`${container.init && !container.sidecar ? 'init ' : ''}container ${named(container.name)}${exit ? `, exit ${exit.code}` : ''}`;
  const [worker] = pod.workers.includes(container) || pod.workerStartedAt === null ? [] : pod.workers;
  const limit = say`Raise the memory limit of ${named(container.name)} in the ${scene.kind}, or go back to a build that fits`;
  return {
    version,
    pod: pod.name,
    title: oom ? 'Out of memory' : 'Crash loop',
    summary: say`${podsAre(crashes.length, pods.length)} ${doing}: ${what}${oom ? ` (OOMKilled)${memoryLimit(version, container.name)}` : ''}`,
    impact: worker
      ? say`The worker, container ${named(worker.name)}, still runs. ${version.phase === 'pending' ? 'The rollout waits for its pods to be ready.' : `The build is ${version.phase}.`}`
      : stake(scene, version),
    crash: crashOf(scene.kubernetes.crashLogs, version.buildId, container),
    evidence: evidenceOf(crashes),
    nextSteps: [
      { text: 'Read the log of the run that crashed', command: lastRunLogs(scene, version, affected, container) },
      describePods(scene, version, affected),
      ...(oom ? [{ text: limit }] : []),
    ],
  };
}

function falseStartHit(scene: Scene, version: Version, pods: PodState[]): Hit | undefined {
  const starts = pods.flatMap((pod) => (pod.falseStarts ? { pod, ...pod.falseStarts } : []));
  const [first] = starts;
  if (!first) return undefined;
  const { pod, container, exits } = first;
  const affected = starts.map((each) => each.pod);
  return {
    version,
    pod: pod.name,
    severity: 'info',
    explains: [],
    title: 'Restarted at start',
    summary: say`${podsAre(starts.length, pods.length)} polling, after container ${named(container.name)} exited ${plural(exits, 'time')}`,
    impact: 'It has not exited since it began to poll.',
    crash: crashOf(scene.kubernetes.crashLogs, version.buildId, container),
    evidence: evidenceOf(starts),
    nextSteps: [{ text: 'Read why it exited', command: lastRunLogs(scene, version, affected, container) }],
  };
}

export const podsCrashing: Rule = {
  id: 'PodsCrashing',
  group: 'Causes',
  title: 'Pods crashing',
  aliases: ['CrashLoopBackOff', 'OOMKilled'],
  severity: 'warning',
  severityNote: 'warning; info once a worker polls after a few exits at start',
  firesWhen: 'A container or init container is in a crash loop, was killed for memory, or keeps exiting.',
  meaning:
    "One restart is not a fault, unless memory ran out. A sidecar's crash is no outage while the worker polls. The finding ends once the container has run for the startup grace.",
  mend: 'Read the log of the run that crashed. After an OOM kill, raise the memory limit.',
  explains: workerSymptoms,
  needs: ['pods'],
  check: (scene) =>
    liveVersions(scene).flatMap((version) => {
      const pods = activePods(version.pods);
      return crashHit(scene, version, pods) ?? falseStartHit(scene, version, pods) ?? [];
    }),
};
