import { memo, type ReactNode } from 'react';
import { Chip, PhaseMark } from '@/components/ui/chip';
import { PageLink } from '@/components/ui/links';
import { queueLabels } from '@/components/ui/status-styles';
import { Ago, Countdown } from '@/components/ui/time';
import { VerdictChip } from '@/components/work/verdict-chip';
import { endLabel, rolloutLabel } from '@/lib/fleet/row';
import { pageUrl } from '@/lib/links/urls';
import { refKey } from '@/lib/observation/ref';
import type { Row } from '@/lib/views';
import { isAboutWork } from '@/lib/views/failing-work';
import { isRollingOut } from '@/lib/views/health';

interface Props {
  summary: Row;
}

function Build({ summary, buildId }: Props & { buildId: string }): ReactNode {
  return (
    <PageLink href={pageUrl.version(summary, buildId)} className="hover:underline">
      <code>{buildId}</code>
    </PageLink>
  );
}

function RolloutCell({ summary }: Props): ReactNode {
  const { state, target, percentage, rolledBack } = summary.rollout;
  const label = rolloutLabel(summary.rollout);
  if (rolledBack)
    return (
      <span className="text-muted">
        {label} <Ago at={rolledBack.at} approximate={rolledBack.approximate} /> from{' '}
        <Build summary={summary} buildId={rolledBack.buildId} />
      </span>
    );
  if (!target || !isRollingOut(summary.rollout)) return <span className="text-muted max-lg:hidden">{label}</span>;
  const ramp = state === 'ramping' ? percentage : null;
  return (
    <div className="max-lg:mt-1">
      <Build summary={summary} buildId={target} />{' '}
      <span className="text-xs whitespace-nowrap">
        <PhaseMark phase={state === 'ramping' ? 'ramping' : 'pending'}>{label}</PhaseMark>
      </span>
      {ramp !== null && (
        <div className="mt-1 h-1 max-w-38 rounded-full bg-sunken">
          <div className="h-full rounded-full bg-ramping" style={{ width: `${ramp}%` }} />
        </div>
      )}
    </div>
  );
}

/** It outlasts the ramp, and may be about another build than the target. */
function ComparisonLine({ summary }: Props): ReactNode {
  const { comparison } = summary;
  if (!comparison) return null;
  return (
    <div className="mt-1 flex flex-wrap items-center gap-x-1.5">
      {comparison.buildId !== summary.rollout.target && <Build summary={summary} buildId={comparison.buildId} />}
      <VerdictChip deployment={summary} comparison={comparison} title={comparison.summary} />
      <span className="note">
        against <code>{comparison.against}</code>
      </span>
    </div>
  );
}

function Queues({ summary }: Props): ReactNode {
  const { queues, moreQueues } = summary;
  if (queues.length === 0) return <span className="note max-lg:hidden">None known</span>;
  return (
    <div className="flex flex-wrap items-center gap-1.5 max-lg:my-1.5 [&_span]:whitespace-normal">
      {queues.map(({ name, state, health }) => (
        <Chip
          key={name}
          tone={health}
          role="img"
          aria-label={`${name}: ${queueLabels[state]}`}
          title={`${name}: ${queueLabels[state]}`}
          data-queue={name}
          data-state={state}
        >
          {name}
        </Chip>
      ))}
      {moreQueues > 0 && (
        <PageLink href={`${pageUrl.deployment(summary)}?rows=all`} className="link text-xs">
          and {moreQueues} more
        </PageLink>
      )}
    </div>
  );
}

function FailingCell({ summary: { failingPercentage, findings } }: Props): ReactNode {
  if (failingPercentage === null)
    return (
      <td data-failing className="text-muted max-lg:hidden">
        <span role="img" aria-label="Not measured" title="Not measured">
          –
        </span>
      </td>
    );
  const isProblem = findings.some((finding) => isAboutWork(finding) && finding.severity !== 'info');
  return (
    <td data-failing className={`col-span-2 tabular-nums ${failingPercentage === 0 ? 'max-lg:hidden' : ''}`}>
      <span className="note lg:hidden">Failing </span>
      <span className={isProblem ? 'font-bold' : ''}>{failingPercentage}%</span>
    </td>
  );
}

function NextCell({ summary: { deletedAt, deletingAt, blind, rollout } }: Props): ReactNode {
  if (deletedAt)
    return (
      <>
        Deleted <Ago at={deletedAt} />
      </>
    );
  if (deletingAt)
    return (
      <>
        Being deleted for <Ago at={deletingAt} suffix="" />
      </>
    );
  if (blind) return blind;
  return (
    rollout.next && (
      <>
        {rollout.next.label} {rollout.next.dueAt && <Countdown at={rollout.next.dueAt} />}
      </>
    )
  );
}

interface RowProps extends Props {
  hasOwners: boolean;
  hasFailing: boolean;
  namesCluster: boolean;
}

export const FleetRow = memo(function FleetRow({ summary, hasOwners, hasFailing, namesCluster }: RowProps): ReactNode {
  const { cluster, namespace, name, owner, health, verdict, rollout } = summary;
  return (
    <tr
      data-deployment={refKey(summary)}
      className="grid-cols-[minmax(0,1fr)_auto] gap-x-3 border-t border-line max-lg:grid max-lg:py-3 max-lg:first:border-0 lg:*:py-2 lg:*:pr-4 lg:*:last:pr-0"
    >
      <td className="col-start-2 row-start-1">
        <Chip tone={health} title={verdict}>
          {endLabel(summary)}
        </Chip>
      </td>
      <th scope="row" className="col-start-1 row-start-1">
        <div className="flex flex-wrap items-baseline gap-x-2">
          <PageLink href={pageUrl.deployment(summary)} className="font-semibold hover:underline">
            {name}
          </PageLink>
          <span className="note truncate" title={`${cluster} · ${namespace}`}>
            {namesCluster && `${cluster} · `}
            {namespace}
          </span>
        </div>
      </th>
      {hasOwners && (
        <td data-owner className={`col-span-2 truncate ${owner ? '' : 'text-muted'}`} title={owner ?? undefined}>
          <span className="note lg:hidden">Owner </span>
          {owner ?? 'None'}
        </td>
      )}
      <td className="col-span-2 max-lg:mt-1">
        <span className="note lg:hidden">Current </span>
        {rollout.current ? (
          <Build summary={summary} buildId={rollout.current} />
        ) : (
          <span className="text-muted">{summary.blind ? 'Not known' : 'None'}</span>
        )}
      </td>
      <td className="col-span-2">
        <RolloutCell summary={summary} />
        <ComparisonLine summary={summary} />
      </td>
      <td className="col-span-2">
        <Queues summary={summary} />
      </td>
      {hasFailing && <FailingCell summary={summary} />}
      <td className="note col-span-2">
        <NextCell summary={summary} />
      </td>
    </tr>
  );
});
