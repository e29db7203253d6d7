import { list, plural } from '../format/text';
import { DAY, formatDuration, formatSpan, HOUR, SECOND } from '../format/time';
import type { ActivityEntry, ActivityTotals } from '../views';

export const stateLabels: Record<ActivityEntry['state'], string> = {
  'under-way': 'Rolling out',
  promoted: 'Promoted',
  'rolled-back': 'Rolled back',
  superseded: 'Superseded',
  'gate-failed': 'Gate failed',
  unknown: 'Not known',
  open: 'Open',
  ended: 'Ended',
  changed: 'Platform',
};

export function isIncident({ state }: ActivityEntry): boolean {
  return state === 'open' || state === 'ended';
}

export function isGivenUp({ state }: ActivityEntry): boolean {
  return state === 'rolled-back' || state === 'gate-failed';
}

export function subjectOf({ cluster, namespace, name }: ActivityEntry, namesCluster: boolean): string {
  return name === null ? cluster : `${namesCluster ? `${cluster}/` : ''}${namespace}/${name}`;
}

/** Empty for a change, which takes no time, and for a rollout whose end nobody remembers. */
export function lasted(
  span: Pick<ActivityEntry, 'startedAt' | 'endedAt'> & Partial<ActivityEntry>,
  to: string,
): string {
  const { startedAt, endedAt, state, approximate } = span;
  if (state === 'changed' || state === 'unknown') return '';
  const length = formatSpan(Date.parse(startedAt), Date.parse(endedAt ?? to));
  return `${approximate ? '≈ ' : ''}${length}${endedAt === null ? ' so far' : ''}`;
}

/** What an entry cost, as far as that was measured. */
export function costsOf({ peakBacklog, failedRuns, affects, kind }: ActivityEntry): string[] {
  return [
    peakBacklog ? `Up to ${plural(peakBacklog, 'task')} waited` : '',
    failedRuns ? `At least ${plural(failedRuns, 'run')} failed or hung` : '',
    affects.length > (kind === 'platform' ? 0 : 1) ? `It hit ${list(affects, 3)}` : '',
  ].filter(Boolean);
}

export function rolloutMark({ afterRollout }: ActivityEntry): string | null {
  if (!afterRollout) return null;
  const { seconds, buildId } = afterRollout;
  return `Began ${seconds > 0 ? `${formatDuration(seconds * SECOND)} after` : 'with'} the rollout of ${buildId}`;
}

/** "12 hours", "7 days". */
export function lengthText(ms: number): string {
  if (ms > DAY && ms % DAY === 0) return `${ms / DAY} days`;
  if (ms === HOUR) return 'hour';
  return ms % HOUR === 0 ? `${ms / HOUR} hours` : formatDuration(ms);
}

/** "14 rollouts, 4 incidents, 1 still open". */
export function totalsText({ rollouts, incidents, open }: ActivityTotals): string {
  return `${plural(rollouts, 'rollout')}, ${plural(incidents, 'incident')}${open > 0 ? `, ${open} still open` : ''}`;
}
