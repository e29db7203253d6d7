import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import { Chip } from '@/components/ui/chip';
import { PageLink } from '@/components/ui/links';
import { Panel } from '@/components/ui/panel';
import { outcomeTones } from '@/components/ui/status-styles';
import { Ago } from '@/components/ui/time';
import { capitalise } from '@/lib/format/text';
import { pageUrl } from '@/lib/links/urls';
import { between, pastRollouts } from '@/lib/report/rollouts';
import type { DeploymentView, TimelineEvent } from '@/lib/views';

export function PastRollouts({
  deployment,
  events,
}: {
  deployment: DeploymentView;
  events: TimelineEvent[];
}): ReactNode {
  const { namespace } = deployment;
  const kept = pastRollouts(events).filter(({ buildId }) =>
    deployment.versions.some((each) => each.buildId === buildId),
  );
  const [rollouts, more] = useCapped(kept.reverse(), 8, 'rollouts');
  if (rollouts.length === 0) return null;
  return (
    <Panel title="Rollouts" aside={<PageLink href={pageUrl.activity({ namespace })}>Activity in {namespace}</PageLink>}>
      <table className="listing">
        <thead>
          <tr>
            <th scope="col">Report</th>
            <th scope="col">Outcome</th>
            <th scope="col" className="max-sm:hidden">
              Began
            </th>
            <th scope="col">Took</th>
          </tr>
        </thead>
        <tbody>
          {rollouts.map(({ buildId, outcome, start, end, isUntimed }) => (
            <tr key={`${buildId} ${start.at}`} data-outcome={outcome}>
              <td>
                <PageLink href={pageUrl.report(deployment, buildId)} aria-label={`Report of ${buildId}`}>
                  <code>{buildId}</code>
                </PageLink>
              </td>
              <td className="whitespace-nowrap">
                {/* An outcome is not a health. */}
                <Chip tone={outcomeTones[outcome]} data-health={undefined}>
                  {capitalise(outcome)}
                </Chip>
              </td>
              <td className="tabular-nums max-sm:hidden">
                <Ago at={start.at} approximate={start.approximate} />
              </td>
              <td className="whitespace-nowrap tabular-nums">
                {isUntimed && end ? 'Not known' : (between(start, end) ?? <Ago at={start.at} suffix=" so far" />)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </Panel>
  );
}
