import type { ReactNode } from 'react';
import { EmptyPanel, Panel } from '@/components/ui/panel';
import { hasWork, workRows } from '@/lib/charts/work';
import { isCompared } from '@/lib/fleet/comparison';
import type { DeploymentView, VersionView } from '@/lib/views';
import { FigureBar, Stretch, Unmeasured } from './figures';

/** A version's own work, while no comparison shows it. */
export function WorkPanel({ deployment, version }: { deployment: DeploymentView; version: VersionView }): ReactNode {
  const { work, buildId } = version;
  if (!work || (deployment.comparison && isCompared(deployment.comparison, buildId))) return null;
  if (work.workflows && !hasWork(version) && work.unmeasured.length === 0)
    return <EmptyPanel title="Work">No workflow has run on it lately.</EmptyPanel>;
  return (
    <Panel title="Work" aside={<Stretch label="since" since={work.since} work={work} />}>
      {hasWork(version) ? (
        <dl className="grid grid-cols-2 gap-x-4 gap-y-2 sm:grid-cols-3">
          {workRows.map(({ label, read }) => (
            <div key={label}>
              <dt className="note">{label}</dt>
              <dd>
                <FigureBar figure={read(work)} />
              </dd>
            </div>
          ))}
        </dl>
      ) : (
        <p className="text-muted">{work.workflows ? 'No workflow has run on it in this time.' : 'Not measured.'}</p>
      )}
      <Unmeasured versions={[version]} />
    </Panel>
  );
}
