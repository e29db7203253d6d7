import type { ReactNode } from 'react';
import { type ComponentProps, useEffect, useRef, useState } from 'react';
import { useFrozenAt } from '@/components/live/rendered';
import { setQuery } from '@/components/live/url-state';
import { useHasSeveralClusters } from '@/components/live/use-platform-url';
import { heldRows } from '@/lib/fleet/order';
import { refKey } from '@/lib/observation/ref';
import { pageParams, pageSizes } from '@/lib/overview/query';
import type { ListOverview, Row } from '@/lib/views';
import { FleetRow } from './fleet-row';
import { Pager } from './pager';

const columns = {
  Health: 'w-[106px]',
  Deployment: 'w-[18%] xl:w-[19%]',
  Owner: 'w-[9%] xl:w-[8%]',
  Current: 'w-[11%] xl:w-[10%]',
  Rollout: 'w-[17%] xl:w-[20%]',
  'Task queues': '',
  Failing: 'w-16',
  Next: 'w-[12%] xl:w-[13%]',
};
const FAILING_HINT =
  'Workflows that failed, are stuck or keep retrying: of the last hour, or since a new build first got traffic';

/** Keeps a table's rows in place while someone points at it, has the focus in it, or has scrolled into it. */
function useHeldRows(deployments: Row[], most: number, subject: string): [Row[], ComponentProps<'table'>] {
  const ref = useRef<HTMLTableElement>(null);
  const [pointed, setPointed] = useState(false);
  const [focused, setFocused] = useState(false);
  const [scrolled, setScrolled] = useState(false);
  const [held, setHeld] = useState<{ subject: string; keys: string[] } | null>(null);
  const isRead = pointed || focused || scrolled;
  const keys = held?.subject === subject ? held.keys : undefined;
  const rows = heldRows(deployments, most, keys ?? []);
  // A newcomer is held too, or it would leave again as soon as another one is worse.
  if (isRead ? rows.length !== keys?.length : held !== null)
    setHeld(isRead ? { subject, keys: rows.map(refKey) } : null);
  useEffect(() => {
    const measure = (): void => setScrolled((ref.current?.getBoundingClientRect().top ?? 0) < 0);
    window.addEventListener('scroll', measure, { passive: true });
    return () => window.removeEventListener('scroll', measure);
  }, []);
  return [
    rows,
    {
      ref,
      onPointerEnter: () => setPointed(true),
      onPointerLeave: () => setPointed(false),
      // A click focuses a time with no ring, so nothing would explain why the rows stay.
      onFocus: ({ target }) => setFocused(!target.matches('time:not(:focus-visible)')),
      onBlur: ({ currentTarget, relatedTarget }) => setFocused(currentTarget.contains(relatedTarget)),
    },
  ];
}

interface Props {
  overview: ListOverview;
  /** Whether any in the whole fleet has one. */
  hasOwners: boolean;
  onTurn: () => void;
}

export function FleetTable({ overview: { rows, rowRange: range, filter }, hasOwners, onTurn }: Props): ReactNode {
  const { start, end, total, page } = range;
  const [shown, holding] = useHeldRows(rows, end - start, JSON.stringify([filter, page]));
  const namesCluster = useHasSeveralClusters();
  // History keeps a row when its story changes, so this figure could be hours older than the moment.
  const hasFailing = useFrozenAt() === null;
  return (
    <div className="panel py-1.5">
      <table aria-label="Deployments" className="w-full table-fixed max-lg:block" {...holding}>
        <thead className="note max-lg:hidden">
          <tr>
            {Object.entries(columns)
              .filter(([label]) => (hasOwners || label !== 'Owner') && (hasFailing || label !== 'Failing'))
              .map(([label, width]) => (
                <th
                  key={label}
                  scope="col"
                  title={label === 'Failing' ? FAILING_HINT : undefined}
                  className={`py-2 font-medium ${width}`}
                >
                  {label}
                </th>
              ))}
          </tr>
        </thead>
        <tbody className="max-lg:block">
          {shown.map((summary) => (
            <FleetRow key={refKey(summary)} {...{ summary, hasOwners, hasFailing, namesCluster }} />
          ))}
        </tbody>
      </table>
      {shown.length < total && (
        <div className="note flex flex-wrap items-center gap-3 border-t border-line py-3">
          <Pager list="rows" range={range} onTurn={onTurn} />
          {total <= pageSizes.rows.long && (
            <button
              type="button"
              className="button text-ink"
              onClick={() => setQuery({ rows: 'all', [pageParams.rows]: '' }, 'replace')}
            >
              Show all {total}
            </button>
          )}
        </div>
      )}
    </div>
  );
}
