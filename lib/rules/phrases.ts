import type { Clue } from '../findings/rule';
import { named, type Phrase, say } from '../format/sentence';
import { capitalise, plural } from '../format/text';
import { formatDuration } from '../format/time';
import type { Backlog, Condition } from '../observation';
import type { QueueVerdict } from '../scene/badge';
import { shareOf } from '../scene/phase';
import type { Scene, Version } from '../scene/scene';
import { isRetired } from '../views/health';

/** What goes wrong when a version has no working pod. */
export const workerSymptoms = [
  'NoActivePollers',
  'BacklogStalled',
  'VersionNotRegistered',
  'GateStuck',
  'RolloutStalled',
];

/** "current build 2.10.1-fcc8". */
export function build({ phase, buildId }: Version, opensSentence = false): Phrase {
  return say`${opensSentence ? capitalise(phase) : phase} build ${named(buildId)}`;
}

/** "The pod is", "Both pods are", "1 of 3 pods is". */
export function podsAre(count: number, total: number): string {
  if (count < total) return `${count} of ${total} pods ${count === 1 ? 'is' : 'are'}`;
  return ['The pod is', 'Both pods are'][count - 1] ?? `All ${count} pods are`;
}

/** Serving or pending. */
export function liveVersions(scene: Scene): Version[] {
  return scene.versions.filter(({ phase }) => !isRetired(phase));
}

/** A new target's scaler fails until the build registers, so it gets the startup grace. */
export function scaledVersions(scene: Scene): Version[] {
  return liveVersions(scene).filter((version) => !(version === scene.candidate && version.inGrace));
}

/** The version's badges that pass `test`, by queue name. */
export function queuesWhere(version: Version, test: (queue: QueueVerdict) => boolean): [string, QueueVerdict[]][] {
  const matching = version.queues.filter(test);
  const names = new Set(matching.map(({ name }) => name));
  return [...names].map((name) => [name, matching.filter((queue) => queue.name === name)]);
}

export function deadQueues(version: Version): [string, QueueVerdict[]][] {
  return queuesWhere(version, ({ state }) => state === 'no-pollers');
}

export function stillServes({ current }: Scene): Phrase {
  if (!current) return 'No version is current, so only unversioned workers can serve.';
  const { buildId, queues } = current;
  if (queues.some(({ silence }) => silence?.outage)) return say`${named(buildId)} stays current, and lacks pollers.`;
  const isSeen = queues.length > 0 && queues.every(({ health }) => health !== 'unknown') && !current.diversions;
  return isSeen ? say`${named(buildId)} still serves.` : say`${named(buildId)} stays current.`;
}

export function pinnedCount({ pinned }: Version): string {
  return pinned ? plural(pinned.count, 'pinned workflow') : 'its pinned workflows';
}

/** Who depends on a serving or pending version. */
export function stake(scene: Scene, version: Version): Phrase {
  const { phase, registered, pinned } = version;
  if (phase === 'pending') {
    // The controller does not look at pollers, so it may well promote a registered build.
    return say`${registered ? 'It gets no new workflows yet.' : 'The rollout cannot go on.'} ${stillServes(scene)}`;
  }
  if (phase !== 'draining') return `It gets ${shareOf(version)}.`;
  return pinned?.count === 0
    ? 'It gets no new workflows, and none is pinned to it.'
    : `It gets no new workflows, but ${pinnedCount(version)} cannot go on without it.`;
}

export function countWaiting(queues: { backlog: Backlog | null }[]): number {
  return queues.reduce((sum, { backlog }) => sum + (backlog?.count ?? 0), 0);
}

export function waitingTasks(queues: { backlog: Backlog | null }[]): string {
  const backlogs = queues.flatMap(({ backlog }) => backlog ?? []);
  const count = countWaiting(queues);
  if (count === 0) return backlogs.length < queues.length ? 'The backlog is not measured.' : 'No task is waiting.';
  const age = formatDuration(Math.max(...backlogs.map(({ ageMs }) => ageMs)));
  return count === 1
    ? `1 task waiting, for ${age}.`
    : `${count.toLocaleString('en')} tasks waiting, the oldest for ${age}.`;
}

export function conditionClue(owner: Phrase, { type, status, reason, message, changedAt }: Condition): Clue {
  const word = status === null ? 'Unknown' : status ? 'True' : 'False';
  const why = [reason, message].filter(Boolean).join(': ');
  return { text: say`${owner} has ${type}=${word}${why ? ` (${why})` : ''}.`, at: changedAt, atLabel: 'Since' };
}
