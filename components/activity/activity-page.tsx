'use client';

import { useSearchParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { isRefusal } from '@/components/live/queries';
import { useRendered } from '@/components/live/rendered';
import { setQuery } from '@/components/live/url-state';
import { useActivity } from '@/components/live/use-activity';
import { useZone, type Zone } from '@/components/live/zone';
import { Tab } from '@/components/shell/tab';
import { Notice } from '@/components/ui/notice';
import { Clock, timeParts } from '@/components/ui/time';
import { gapsOf } from '@/lib/activity/gaps';
import { activityParams } from '@/lib/activity/params';
import { lengthText, totalsText } from '@/lib/activity/words';
import { sentence } from '@/lib/format/text';
import { SECOND } from '@/lib/format/time';
import { type ActivityParams, apiUrl } from '@/lib/links/urls';
import { isProblem, type Problem } from '@/lib/share/problem';
import type { Activity } from '@/lib/views';
import { ActivityChart } from './activity-chart';
import { type Choices, Controls } from './controls';
import { EntryTable } from './entry-table';
import { HandoverButton } from './handover-button';

interface Props {
  /** What the server read for the address that it was asked for. */
  first: { url: string; result: Activity | Problem };
  choices: Choices;
}

function headline({ from, to, totals }: Activity, params: ActivityParams, zone: Zone): string {
  const [start, end] = [from, to].map((at) => {
    const { day, clock } = timeParts(Date.parse(at), zone);
    return `${day} ${clock.slice(0, 5)}`;
  });
  const running = params.from ? `Since ${start}` : `Last ${lengthText(Date.parse(to) - Date.parse(from))}`;
  return `${params.to ? `${start} to ${end}` : running}: ${totalsText(totals)}`;
}

function Empty({ activity, params }: { activity: Activity; params: ActivityParams }): ReactNode {
  const isFiltered = Boolean(params.owner || params.namespace);
  const hasGaps = gapsOf(activity).length > 0 || activity.incomplete !== null;
  return (
    <Notice state="empty" title={isFiltered ? 'No activity matches' : 'No activity on record'}>
      <p>
        Rollcall saw no rollout, incident or platform change in this stretch
        {hasGaps ? ', but it was not watching all of it.' : '.'}
      </p>
      {isFiltered && (
        <button type="button" className="button" onClick={() => setQuery({ owner: '', namespace: '', cursor: '' })}>
          Clear the filters
        </button>
      )}
    </Notice>
  );
}

function Refused({ detail, forms = [] }: Pick<Problem, 'detail' | 'forms'>): ReactNode {
  const reset = (): void => setQuery({ from: '', to: '', last: '', limit: '', cursor: '' });
  return (
    <Notice state="forbidden" title="Rollcall cannot show that stretch">
      <p>
        {detail} {forms.length > 0 && `Accepted forms: ${forms.join(', ')}.`}
      </p>
      <button type="button" className="button" onClick={reset}>
        Show the last 12 hours
      </button>
    </Notice>
  );
}

export function ActivityPage({ first, choices }: Props): ReactNode {
  const params = activityParams(useSearchParams());
  const zone = useZone();
  const { presentAt } = useRendered();
  const rendered = first.url === apiUrl.activity(params) ? first.result : undefined;
  const problem = isProblem(rendered) ? rendered : undefined;
  const { data: activity, error } = useActivity(params, {
    everyMs: 4 * SECOND,
    initialData: isProblem(rendered) ? undefined : rendered,
    enabled: problem?.problem !== 400,
  });
  const refusal = problem?.problem === 400 ? problem : error && isRefusal(error) && { detail: error.message };
  const failure = error?.message ?? (activity ? undefined : problem?.detail);
  const shown = refusal ? undefined : activity;
  // What is still open has outlasted a stretch that ends in the past.
  const now = params.to || !shown ? presentAt : shown.to;
  return (
    <>
      <Tab name="Activity" />
      <div className="flex flex-wrap items-center gap-x-2 gap-y-3">
        <h1 className="title min-w-0 grow max-xl:w-full">{shown ? headline(shown, params, zone) : 'Activity'}</h1>
        <Controls params={params} {...choices} owners={[...choices.owners, ...(shown?.owners ?? [])]} />
        <HandoverButton
          key={apiUrl.activity({ ...params, cursor: undefined })}
          params={params}
          isReady={shown !== undefined}
        />
      </div>
      {refusal && <Refused {...refusal} />}
      {!refusal && failure && (
        <Notice state={shown ? 'stale' : 'failed'} title={shown ? 'This is not updating' : 'Activity cannot be read'}>
          <p>
            {sentence(failure)}{' '}
            {shown && (
              <>
                What follows ends at <Clock at={shown.to} />.{' '}
              </>
            )}
            The page keeps trying.
          </p>
        </Notice>
      )}
      {!refusal && !failure && !shown && (
        <Notice state="loading" title="Reading the history…">
          <p data-loading>Rollouts, incidents and platform changes appear here.</p>
        </Notice>
      )}
      {shown?.incomplete && (
        <Notice state="stale" title="Recent entries may be missing">
          <p>{sentence(shown.incomplete)}</p>
        </Notice>
      )}
      {shown && (
        <>
          {shown.totals.rollouts + shown.totals.incidents + shown.totals.platformChanges === 0 && (
            <Empty activity={shown} params={params} />
          )}
          <ActivityChart page={shown} params={params} now={now} />
          <EntryTable activity={shown} cursor={params.cursor} now={now} />
        </>
      )}
    </>
  );
}
