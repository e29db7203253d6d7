import { plural } from '../format/text';
import { formatDuration, formatSpan, MINUTE, SECOND } from '../format/time';
import { type DeploymentRef, refKey } from '../observation/ref';
import type { Activity, ActivityEntry, ActivityTotals, Finding } from '../views';
import { unwatchedMs } from './gaps';

type Counts = Pick<ActivityTotals, 'rollouts' | 'rolledBack' | 'gateFailed' | 'ended' | 'longestEndedSeconds'>;

/** How much of the stretch lies before the history begins. */
function unrecordedMs(activity: Activity): number {
  return unwatchedMs({ ...activity, unwatched: [] });
}

/** Qualifies "Last 12 h" where history is shorter than that. */
export function recordedNote(activity: Activity): string {
  const unrecorded = unrecordedMs(activity);
  if (unrecorded < MINUTE) return '';
  const recorded = Date.parse(activity.to) - Date.parse(activity.from) - unrecorded;
  return ` (${recorded > 0 ? `only ${formatDuration(recorded)}` : 'none'} on record)`;
}

/** How often a deployment had the same problem before, in incidents that had ended when it began. */
export function timesBefore({ entries }: Activity, { cluster, namespace, name, rule, since }: Finding): number {
  const key = `${namespace}/${name}`;
  return entries.filter(
    (entry) =>
      entry.cluster === cluster &&
      entry.rule === rule &&
      entry.endedAt !== null &&
      entry.endedAt <= since &&
      [`${entry.namespace}/${entry.name}`, ...entry.affects].includes(key),
  ).length;
}

function countsOf({ entries: all, to }: Activity, only: DeploymentRef[] | undefined): Counts {
  const keys = new Set(only?.map(refKey));
  const isWanted = ({ cluster, namespace, name, affects }: ActivityEntry): boolean =>
    [`${namespace}/${name}`, ...affects].some((key) => keys.has(`${cluster}/${key}`));
  const entries = only ? all.filter(isWanted) : all;
  const inState = (wanted: ActivityEntry['state']): ActivityEntry[] =>
    entries.filter(({ state, endedAt }) => state === wanted && endedAt !== null && endedAt <= to);
  const lengths = inState('ended').map(
    ({ startedAt, endedAt }) => Date.parse(endedAt ?? startedAt) - Date.parse(startedAt),
  );
  return {
    rollouts: entries.filter(({ kind }) => kind === 'rollout').length,
    rolledBack: inState('rolled-back').length,
    gateFailed: inState('gate-failed').length,
    ended: lengths.length,
    longestEndedSeconds: Math.max(0, ...lengths) / SECOND,
  };
}

/**
 * A stretch in one line for the fleet page, which shows the open incidents itself. With `recount` it counts entries, since
 * the API's totals know neither the fleet's search nor what had yet to end at a past moment.
 */
export function recap(activity: Activity, recount?: { only?: DeploymentRef[] }): string {
  const counts = recount ? countsOf(activity, recount.only) : activity.totals;
  const { rollouts, rolledBack, gateFailed, ended, longestEndedSeconds } = counts;
  const longest = `${ended > 1 ? 'longest ' : ''}${formatSpan(0, (longestEndedSeconds ?? 0) * SECOND)}`;
  const unwatched = unwatchedMs(activity) - unrecordedMs(activity);
  return [
    rollouts > 0 ? plural(rollouts, 'rollout') : 'no rollout',
    rolledBack > 0 && `${rolledBack} rolled back`,
    gateFailed > 0 && `${gateFailed} failed a gate`,
    ended > 0 ? `${plural(ended, 'incident')} that ended (${longest})` : 'no incident that ended',
    unwatched >= MINUTE && `${formatDuration(unwatched)} not watched`,
    (activity.incomplete || (recount && activity.next)) && 'perhaps more',
  ]
    .filter(Boolean)
    .join(', ');
}
