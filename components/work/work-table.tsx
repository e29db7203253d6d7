import type { ReactNode } from 'react';
import { PageLink } from '@/components/ui/links';
import { workRows } from '@/lib/charts/work';
import { pageUrl } from '@/lib/links/urls';
import type { DeploymentRef } from '@/lib/observation/ref';
import type { Comparison, VersionView } from '@/lib/views';
import { FigureBar } from './figures';

interface Props {
  deployment: DeploymentRef;
  comparison: Comparison;
  versions: VersionView[];
}

export function WorkTable({ deployment, comparison, versions }: Props): ReactNode {
  return (
    <table className="w-full table-fixed [&_:is(th,td):not(:last-child)]:pr-3">
      <thead>
        <tr>
          <th scope="col" className="w-[32%] sm:w-[26%]">
            <span className="sr-only">Work</span>
          </th>
          {versions.map(({ buildId, phase }) => (
            <th key={buildId} scope="col" className="note pb-1.5 align-bottom font-medium">
              <PageLink href={pageUrl.version(deployment, buildId)} className="text-ink hover:underline">
                <code>{buildId}</code>
              </PageLink>{' '}
              {phase}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {workRows.map(({ label, kind, read }) => (
          <tr key={label} className="border-t border-line *:py-2">
            <th scope="row">{label}</th>
            {versions.map(({ buildId, work }) => (
              <td key={buildId}>
                <FigureBar
                  figure={work && read(work)}
                  isWorse={buildId === comparison.buildId && comparison.worseAt.includes(kind)}
                />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
