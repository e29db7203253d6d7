import type { ReactNode } from 'react';
import { setQuery } from '@/components/live/url-state';
import { useHasSeveralClusters } from '@/components/live/use-platform-url';
import { Chip } from '@/components/ui/chip';
import { Icon } from '@/components/ui/icon';
import { Named } from '@/components/ui/named';
import type { Tone } from '@/components/ui/status-styles';
import { Clock } from '@/components/ui/time';
import { type ShownGap, withGaps } from '@/lib/activity/gaps';
import { cursorOf, parseCursor } from '@/lib/activity/query';
import { costsOf, lasted, rolloutMark, stateLabels, subjectOf } from '@/lib/activity/words';
import { withFullStop } from '@/lib/format/sentence';
import { sentence } from '@/lib/format/text';
import type { Activity, ActivityEntry } from '@/lib/views';

const stateTones: Record<ActivityEntry['state'], Tone> = {
  'under-way': 'info',
  promoted: 'healthy',
  'rolled-back': 'warning',
  superseded: 'idle',
  'gate-failed': 'warning',
  unknown: 'unknown',
  open: 'critical',
  ended: 'idle',
  changed: 'info',
};

function toneOf({ state, severity, verdict }: ActivityEntry): Tone {
  if (state === 'promoted' && verdict === 'worse') return 'warning';
  return (state === 'open' && severity) || stateTones[state];
}

/** On a phone a row is a small card: when and how long, then whose, then what. */
const row =
  'max-md:grid max-md:grid-cols-[auto_auto_minmax(0,1fr)] max-md:gap-y-1 max-md:border-t max-md:border-line max-md:py-2.5 max-md:*:border-0 max-md:*:py-0 max-md:first:border-0 max-md:first:pt-0';
const cells = {
  began: 'whitespace-nowrap tabular-nums',
  subject: 'max-md:col-span-3 md:w-[24%]',
  what: 'max-md:col-span-3 md:w-[52%]',
  lasted: 'text-muted tabular-nums max-md:col-start-3 max-md:row-start-1 max-md:text-right md:whitespace-nowrap',
};

function EntryRow({ entry, now }: { entry: ActivityEntry; now: string }): ReactNode {
  const mark = rolloutMark(entry);
  const costs = costsOf(entry);
  const summary = { text: entry.summary, marks: entry.summaryMarks };
  return (
    <tr data-entry={entry.kind} data-state={entry.state} className={row}>
      <td className={cells.began}>
        <a href={entry.url} className="link">
          <Clock at={entry.startedAt} />
        </a>
      </td>
      <td className="whitespace-nowrap">
        <Chip tone={toneOf(entry)} data-health={undefined}>
          {stateLabels[entry.state]}
        </Chip>
      </td>
      <td className={cells.subject}>
        <a href={entry.url} tabIndex={-1} className="font-semibold hover:underline">
          {subjectOf(entry, useHasSeveralClusters())}
        </a>{' '}
        {entry.owner && <span className="text-muted">{entry.owner}</span>}
      </td>
      <td className={cells.what}>
        <Named {...withFullStop(summary)} /> {costs.map(sentence).join(' ')}{' '}
        {mark && (
          <span data-after-rollout className="inline-block font-medium text-warning">
            <Icon name="clock" className="mr-1" />
            {mark}.
          </span>
        )}
      </td>
      <td className={cells.lasted}>{lasted(entry, now)}</td>
    </tr>
  );
}

function GapRow({ gap, now }: { gap: ShownGap; now: string }): ReactNode {
  return (
    <tr data-entry="gap" className={`${row} text-muted`}>
      <td className={cells.began}>
        <Clock at={gap.startedAt} />
      </td>
      <td className="whitespace-nowrap">
        <Chip tone="unknown">Not watched</Chip>
      </td>
      <td className={cells.subject}>{gap.subject}</td>
      <td className={cells.what}>{sentence(gap.reason)}</td>
      <td className={cells.lasted}>{lasted(gap, now)}</td>
    </tr>
  );
}

interface Props {
  activity: Activity;
  cursor: string | undefined;
  now: string;
}

export function EntryTable({ activity, cursor, now }: Props): ReactNode {
  const rows = withGaps(activity, cursor && parseCursor(cursor)?.startedAt);
  const last = activity.next === null ? undefined : activity.entries.at(-1);
  if (rows.length === 0 && !cursor) return null;
  return (
    <section aria-label="Entries" className="panel">
      <table className="listing max-md:block">
        <thead className="max-md:sr-only">
          <tr>
            <th scope="col">Began</th>
            <th scope="col">
              <span className="sr-only">State</span>
            </th>
            <th scope="col">Deployment</th>
            <th scope="col">What happened</th>
            <th scope="col">Lasted</th>
          </tr>
        </thead>
        <tbody className="max-md:block">
          {rows.map((each) =>
            'kind' in each ? (
              <EntryRow key={each.id} entry={each} now={now} />
            ) : (
              <GapRow key={each.id} gap={each} now={now} />
            ),
          )}
        </tbody>
      </table>
      {(cursor || last) && (
        <nav aria-label="Pages" className="mt-3 flex gap-2">
          {cursor && (
            <button type="button" className="button" onClick={() => turnTo('')}>
              Newest entries
            </button>
          )}
          {last && (
            <button type="button" className="button" onClick={() => turnTo(cursorOf(last))}>
              Older entries
            </button>
          )}
        </nav>
      )}
    </section>
  );
}

/** The button goes with its page, so the focus and the reader go back to the top. */
function turnTo(cursor: string): void {
  setQuery({ cursor });
  document.querySelector('main')?.focus({ preventScroll: true });
  window.scrollTo(0, 0);
}
