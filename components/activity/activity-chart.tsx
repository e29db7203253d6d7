import type { CSSProperties, ReactNode } from 'react';
import { useActivity } from '@/components/live/use-activity';
import { useHasSeveralClusters } from '@/components/live/use-platform-url';
import { useZone } from '@/components/live/zone';
import { Ending } from '@/components/ui/ending';
import { shortTime, timeParts } from '@/components/ui/time';
import { gapsOf } from '@/lib/activity/gaps';
import { axisOf, entriesOf, lanesOf, placeOf, ticksOf } from '@/lib/activity/lanes';
import { isGivenUp, isIncident, lasted, stateLabels, subjectOf } from '@/lib/activity/words';
import { limits } from '@/lib/api/limits';
import { iso, MINUTE } from '@/lib/format/time';
import type { ActivityParams } from '@/lib/links/urls';
import type { Activity, ActivityEntry } from '@/lib/views';

const fills = {
  Rollout: 'bg-serving',
  'Rolled back or gate failed': 'border-2 border-serving bg-ramping-soft',
  Critical: 'bg-alarm',
  Warning: 'bg-caution',
  Change: 'bg-muted',
  'Not watched': 'hatched border border-muted',
};

function lookOf(entry: ActivityEntry): keyof typeof fills {
  if (isIncident(entry)) return entry.severity === 'critical' ? 'Critical' : 'Warning';
  if (entry.kind === 'platform') return 'Change';
  return isGivenUp(entry) ? 'Rolled back or gate failed' : 'Rollout';
}

/** The shortest bar stays wide enough to see, and inside the chart. */
function barStyle({ left, width }: ReturnType<typeof placeOf>): CSSProperties {
  return { left: `min(${left.toFixed(2)}%, 100% - 6px)`, width: `max(${width.toFixed(2)}%, 6px)` };
}

function Lane({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <li data-lane={label} className="grid grid-cols-1 items-center sm:h-[30px] sm:grid-cols-[200px_minmax(0,1fr)]">
      <span title={label} className="relative flex w-fit max-w-full bg-surface pr-3 text-xs max-sm:mt-1.5">
        <Ending name={label} />
      </span>
      <div className="relative h-4">{children}</div>
    </li>
  );
}

interface Props {
  page: Activity;
  params: ActivityParams;
  now: string;
}

/** Of the whole stretch, whichever page the table is on. */
export function ActivityChart({ page, params, now }: Props): ReactNode {
  const zone = useZone();
  const namesCluster = useHasSeveralClusters();
  const isPaged = page.next !== null || params.cursor !== undefined;
  const { data: whole } = useActivity(
    { ...params, cursor: undefined, limit: String(limits.activityEntries) },
    { everyMs: MINUTE, enabled: isPaged },
  );
  const entries = entriesOf(isPaged && whole ? [whole, page] : [page]);
  const total = page.totals.rollouts + page.totals.incidents + page.totals.platformChanges;
  const gaps = gapsOf(page);
  if (entries.length + gaps.length === 0) return null;

  const axis = axisOf(page, entries);
  const offsetAt = (at: number): number => (zone === 'UTC' ? 0 : -new Date(at).getTimezoneOffset() * MINUTE);
  const ticks = ticksOf(Date.parse(axis.from), Date.parse(axis.to), offsetAt)
    .map((at) => {
      const { day, clock } = timeParts(at, zone);
      const { left } = placeOf({ startedAt: iso(at), endedAt: null }, axis);
      return { left, label: clock === '00:00:00' ? day : clock.slice(0, 5) };
    })
    .filter(({ left }) => params.to || left < 88)
    .concat(params.to ? [] : [{ left: 100, label: 'now' }]);
  const looks = new Set<string>([...entries.map(lookOf), ...gaps.map(() => 'Not watched')]);
  const when = (span: Parameters<typeof lasted>[0]): string =>
    [shortTime(Date.parse(span.startedAt), Date.parse(now), zone), lasted(span, now)].filter(Boolean).join(', ');
  return (
    <section aria-label="Chart" className="panel">
      <div className="relative mr-3 pt-6">
        <div aria-hidden="true" className="absolute inset-0 sm:left-[200px]">
          {ticks.map(({ left, label }) => (
            <div key={left} className="absolute top-5 bottom-0 border-l border-line" style={{ left: `${left}%` }}>
              <span className="note absolute -top-5 -translate-x-1/2 whitespace-nowrap tabular-nums">{label}</span>
            </div>
          ))}
          {gaps.map(
            (gap) =>
              !gap.isPartial && (
                <div key={gap.id} className="hatched absolute top-5 bottom-0" style={barStyle(placeOf(gap, axis))} />
              ),
          )}
        </div>
        <ul>
          {lanesOf(entries, namesCluster).map((lane) => (
            <Lane key={lane.label} label={lane.label}>
              {lane.entries.map((entry) => {
                const title = `${stateLabels[entry.state]}: ${subjectOf(entry, namesCluster)}, ${when(entry)}. ${entry.summary}`;
                return (
                  // The table has the same links for the keyboard.
                  <a
                    key={entry.id}
                    href={entry.url}
                    title={title}
                    tabIndex={-1}
                    className={`absolute h-full rounded-[3px] hover:brightness-110 ${fills[lookOf(entry)]}`}
                    style={barStyle(placeOf(entry, axis))}
                  >
                    <span className="sr-only">{title}</span>
                  </a>
                );
              })}
            </Lane>
          ))}
          {gaps.length > 0 && (
            <Lane label="Not watched">
              {gaps.map((gap) => (
                <span
                  key={gap.id}
                  title={`${gap.subject}, ${when(gap)}. ${gap.reason}`}
                  className={`absolute h-full rounded-[3px] ${fills['Not watched']}`}
                  style={barStyle(placeOf(gap, axis))}
                />
              ))}
            </Lane>
          )}
        </ul>
      </div>
      <p className="note mt-2.5 flex flex-wrap gap-x-4 gap-y-1">
        {Object.entries(fills).map(
          ([label, fill]) =>
            looks.has(label) && (
              <span key={label}>
                <span className={`mr-1.5 inline-block size-2.5 rounded-[2px] ${fill}`} />
                {label}
              </span>
            ),
        )}
        {entries.length < total && (
          <strong className="text-ink">
            The chart has {entries.length} of {total} entries, and leaves out older ones.
          </strong>
        )}
      </p>
    </section>
  );
}
