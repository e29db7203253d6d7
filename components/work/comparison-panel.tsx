import type { ReactNode } from 'react';
import { Named } from '@/components/ui/named';
import { Panel, PanelLine } from '@/components/ui/panel';
import { hasWork } from '@/lib/charts/work';
import { isCompared } from '@/lib/fleet/comparison';
import type { Comparison, DeploymentView, VersionView } from '@/lib/views';
import { buildsOf } from '@/lib/views/builds';
import { FailingChart } from './failing-chart';
import { Stretch, Unmeasured } from './figures';
import { VerdictChip } from './verdict-chip';
import { WorkTable } from './work-table';

interface Props {
  deployment: DeploymentView;
  comparison: Comparison;
}

function titleOf({ deployment, comparison: { buildId, against, basis } }: Props): string {
  const builds = buildsOf(deployment);
  const subject = builds.indexOf(buildId) > builds.indexOf(against) ? 'Restored build' : 'New build';
  const old = deployment.rollout.current === against ? 'current' : 'previous';
  return basis === 'last-hour' ? `${subject} against the ${old} one’s last hour` : `${subject} against ${old}`;
}

function Line({ title, deployment, comparison }: Props & { title: string }): ReactNode {
  return (
    <PanelLine title={title}>
      <VerdictChip deployment={deployment} comparison={comparison} />
      <p className="min-w-0">
        <Named text={comparison.summary} marks={comparison.summaryMarks} />
      </p>
    </PanelLine>
  );
}

function OpenComparison(props: Props): ReactNode {
  const { deployment, comparison } = props;
  const versions = [comparison.buildId, comparison.against].flatMap(
    (id) => deployment.versions.find(({ buildId }) => buildId === id) ?? [],
  );
  const hasNewWork = versions.some((version) => version.buildId === comparison.buildId && hasWork(version));
  if (!hasNewWork && comparison.verdict !== 'worse') return <Line {...props} title={titleOf(props)} />;
  const title = (
    <>
      <span className="mr-1.5">{titleOf(props)}</span> <VerdictChip {...props} />
    </>
  );
  return (
    <Panel
      title={title}
      aside={<Stretch label="since its first traffic at" since={comparison.since} work={versions[0]?.work} />}
    >
      <p className="mb-3">
        <Named text={comparison.summary} marks={comparison.summaryMarks} />
      </p>
      <div className="grid grid-cols-1 items-start gap-x-8 gap-y-3 lg:grid-cols-[minmax(0,2fr)_minmax(0,1fr)]">
        <div>
          <WorkTable {...props} versions={versions} />
          <Unmeasured versions={versions} />
        </div>
        <FailingChart comparison={comparison} />
      </div>
    </Panel>
  );
}

/** The open comparison, or else the last one of this version. Without a `version`, that is the newest that has served. */
export function ComparisonPanel({
  deployment,
  version,
}: {
  deployment: DeploymentView;
  version?: VersionView;
}): ReactNode {
  const open = deployment.comparison;
  if (open && isCompared(open, version?.buildId)) return <OpenComparison deployment={deployment} comparison={open} />;
  const last = version ?? deployment.versions.find(({ phase }) => phase !== 'pending' && phase !== 'pruned');
  return last?.comparison && <Line title="Last comparison" deployment={deployment} comparison={last.comparison} />;
}
