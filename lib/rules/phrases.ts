import type { QueueVerdict } from '../assess/badge';
import type { Scene, Version } from '../assess/scene';
import type { Clue } from '../findings/rule';
import { isRetired } from '../health';
import type { Condition } from '../observation';
import { plural } from '../text';
import { formatDuration } from '../time';

/** "current build 2.10.1-fcc8". */
export function build({ phase, buildId }: Version): string {
  return `${phase} build ${buildId}`;
}

/** Serving or pending. */
export function liveVersions(scene: Scene): Version[] {
  return scene.versions.filter(({ phase }) => !isRetired(phase));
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

export function stillServes({ current }: Scene): string {
  return current ? `${current.buildId} still serves.` : 'No version is current, so nothing serves.';
}

export function pinnedCount({ pinned }: Version): string {
  return pinned ? plural(pinned.count, 'pinned workflow') : 'its pinned workflows';
}

/** Who depends on this version. */
export function stake(scene: Scene, version: Version): string {
  if (version.phase === 'pending') return `The rollout cannot go on. ${stillServes(scene)}`;
  if (version.phase === 'draining') return `No new workflows, but ${pinnedCount(version)} cannot go on without it.`;
  return isRetired(version.phase) ? 'No workflow needs it.' : `${version.traffic}% of new workflows.`;
}

export function waitingTasks(queues: QueueVerdict[]): string {
  const backlogs = queues.flatMap(({ backlog }) => backlog ?? []);
  const count = backlogs.reduce((sum, backlog) => sum + backlog.count, 0);
  if (count === 0) return backlogs.length < queues.length ? 'The backlog is not measured.' : 'No task is waiting.';
  const age = formatDuration(Math.max(...backlogs.map(({ ageMs }) => ageMs)));
  return count === 1 ? `1 task waiting, for ${age}.` : `${count} tasks waiting, the oldest for ${age}.`;
}

export function conditionClue(owner: string, { type, status, reason, message, changedAt }: Condition): Clue {
  const word = status === null ? 'Unknown' : status ? 'True' : 'False';
  const why = [reason, message].filter(Boolean).join(': ');
  return { text: `${owner} has ${type}=${word}${why ? ` (${why})` : ''}.`, at: changedAt };
}

/** Ends upstream text as a sentence. */
export function sentence(text: string): string {
  return /[.!?…]$/.test(text) ? text : `${text}.`;
}
