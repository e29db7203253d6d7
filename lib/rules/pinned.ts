import type { Advice, Clue } from '../findings/rule';
import { listOf, named, type Phrase, say } from '../format/sentence';
import { pinnedQuery } from '../links/temporal-ui';
import type { RunWait } from '../observation';
import { temporalName } from '../observation/ref';
import type { Scene, Version } from '../scene/scene';
import { temporalStep } from './commands';
import { canTakeWork, moveRuns } from './remedies';

/** Why a run does not finish, as a sentence. */
export function waitPhrase({ kind, name, attempt, failure }: RunWait): Phrase {
  const what = name ? say` ${named(name)}` : '';
  const unquoted = failure?.encrypted ? '. A codec has encrypted the message.' : '.';
  const fails = `keeps failing, at attempt ${attempt}${failure?.message ? `: “${failure.message}”` : unquoted}`;
  return {
    'failing-workflow-task': `Its workflow task ${fails}`,
    'failing-activity': say`Its activity${what} ${fails}`,
    'workflow-task': 'It has a workflow task to do.',
    'scheduled-activity': say`Its activity${what} waits for a worker.`,
    'running-activity': say`Its activity${what} is running.`,
    child: say`It waits for its child workflow${what}.`,
    'nexus-operation': say`It waits for the Nexus operation${what}.`,
    'timer-or-signal': 'It has no task, activity or child open, so it waits for a timer or a signal.',
  }[kind];
}

export function pinnedClues({ pinned }: Version): Clue[] {
  const { oldest, list } = pinned ?? {};
  const types = list?.types.map(({ name, count }) => say`${count} ${named(name)}`) ?? [];
  const why = oldest?.wait ? say` ${waitPhrase(oldest.wait)}` : '';
  const among = list?.count === pinned?.count ? 'By type' : `Among ${list?.count} that were listed`;
  return [
    ...(oldest
      ? [{ text: say`The oldest is ${named(oldest.workflowId)}.${why}`, atLabel: 'Started', at: oldest.startedAt }]
      : []),
    ...(types.length > 0 ? [{ text: say`${among}: ${listOf(types, types.length)}.` }] : []),
  ];
}

/** How to free a draining version of its runs. */
export function freeVersion(scene: Scene, version: Version): Advice[] {
  const { current } = scene;
  if (version.pinned?.count === 0) return [];
  const query = pinnedQuery(temporalName(scene.ref), version.buildId);
  // A draining target is on its way back.
  const mayMove = current && !version.isTarget && canTakeWork(current);
  return [
    ...temporalStep(scene, 'List them', 'workflow', 'list', '--query', query),
    ...(mayMove ? moveRuns(scene, version, current, 'Let them finish, or move them') : []),
  ];
}
