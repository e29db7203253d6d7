import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import { PhaseMark } from '@/components/ui/chip';
import { PageLink } from '@/components/ui/links';
import { EmptyPanel, Panel } from '@/components/ui/panel';
import { ScalerChip, scalerLimits } from '@/components/workers/autoscalers';
import { replicasText } from '@/components/workers/pods';
import { QueueBadge, queueNote } from '@/components/workers/queue-badge';
import { compareText } from '@/lib/format/text';
import { pageUrl } from '@/lib/links/urls';
import type { DeploymentView, TaskQueueView, VersionView } from '@/lib/views';
import { compareHealth, isRetired } from '@/lib/views/health';

const MOST_DEPRECATED = 2;

/** Each queue and type once, those in trouble first. */
function queueRows(versions: VersionView[]): TaskQueueView[] {
  const queues = versions.flatMap(({ taskQueues }) => taskQueues).sort((a, b) => compareHealth(b.health, a.health));
  const calm = ({ health }: TaskQueueView): number => Number(health !== 'critical' && health !== 'warning');
  return [...new Map(queues.map((queue) => [`${queue.type} ${queue.name}`, queue])).values()].sort(
    (a, b) => calm(a) - calm(b) || compareText(a.name, b.name) || compareText(b.type, a.type),
  );
}

/** A worker registers its queues one by one, so a new build's list is not whole yet. */
function whyNotPolled({ phase, taskQueues }: VersionView): string {
  const isNew = taskQueues.length === 0 || taskQueues.some(({ state, borrowed }) => borrowed || state === 'starting');
  if (phase === 'pending' && isNew) return 'Not registered yet';
  return taskQueues.length === 0 ? 'Not known' : 'Not one of its queues';
}

function QueueCell({ version, row }: { version: VersionView; row: TaskQueueView }): ReactNode {
  const queue = version.taskQueues.find(({ name, type }) => name === row.name && type === row.type);
  if (!queue) return <span className="note">{whyNotPolled(version)}</span>;
  return (
    <>
      <QueueBadge buildId={version.buildId} queue={queue} />
      <div className="note mt-0.5">{queueNote(queue)}</div>
    </>
  );
}

function ScalerCell({ version: { autoscalers, unseen, buildId } }: { version: VersionView }): ReactNode {
  if (unseen.includes('autoscalers')) return 'Cannot see';
  if (autoscalers.length === 0) return <span className="text-muted">None</span>;
  return autoscalers.map((scaler) => (
    <div key={`${scaler.kind} ${scaler.name}`}>
      <ScalerChip buildId={buildId} scaler={scaler} /> <span className="note inline-block">{scalerLimits(scaler)}</span>
      {scaler.error && !scaler.waitingForVersion && <p className="note mt-0.5 line-clamp-3">{scaler.error}</p>}
    </div>
  ));
}

export function QueueGrid({ deployment }: { deployment: DeploymentView }): ReactNode {
  const deprecated = deployment.versions.filter(({ phase }) => phase === 'deprecated').slice(0, MOST_DEPRECATED);
  const versions = [...deployment.versions.filter(({ phase }) => !isRetired(phase)), ...deprecated];
  const [rows, more] = useCapped(queueRows(versions), 12, 'rows');
  if (versions.length === 0)
    return <EmptyPanel title="Task queues">Rollcall sees no version that could poll a queue.</EmptyPanel>;
  const kinds = versions.flatMap(({ autoscalers }) => autoscalers.map(({ kind }) => kind));
  const cells = (cell: (version: VersionView) => ReactNode): ReactNode =>
    versions.map((version) => <td key={version.buildId}>{cell(version)}</td>);
  return (
    <Panel title="Task queues">
      {versions.length > 2 && <p className="note sm:hidden">Scroll sideways to see all {versions.length} versions.</p>}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <section aria-label="Task queues by version" tabIndex={0} className="overflow-x-auto">
        <table
          className="w-full table-fixed [&_:is(td,th)]:py-2 [&_:is(td,th)]:pr-3 [&_tbody]:align-baseline [&_tbody_tr]:border-t [&_tbody_tr]:border-line [&_th:first-child]:sticky [&_th:first-child]:left-0 [&_th:first-child]:bg-surface"
          style={{ minWidth: 84 + versions.length * 106 + Math.max(0, versions.length - 2) * 44 }}
        >
          <thead className="note align-bottom">
            <tr>
              <th scope="col" className={`font-medium ${versions.length > 2 ? 'w-24 sm:w-[26%]' : 'w-21 sm:w-[38%]'}`}>
                Queue
              </th>
              {versions.map(({ buildId, phase, trafficPercentage, trafficUnknown }) => (
                <th key={buildId} scope="col">
                  <PageLink href={pageUrl.version(deployment, buildId)} className="link mr-1 font-mono">
                    {buildId}
                  </PageLink>{' '}
                  <span className="inline-block font-medium">
                    <PhaseMark phase={phase}>
                      {phase === 'ramping' && !trafficUnknown ? `${trafficPercentage}%` : undefined}
                    </PhaseMark>
                  </span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, place) => (
              <tr key={`${row.type} ${row.name}`}>
                <th scope="row">
                  {/* A long name is spelled out once, not for each task type. */}
                  <code className={row.name === rows[place - 1]?.name ? 'line-clamp-1' : ''}>{row.name}</code>
                  <div className="note">{row.type}</div>
                </th>
                {cells((version) => (
                  <QueueCell version={version} row={row} />
                ))}
              </tr>
            ))}
            <tr>
              <th scope="row" className="text-muted">
                Pods
              </th>
              {cells(replicasText)}
            </tr>
            <tr>
              <th scope="row" className="text-muted">
                {kinds.length > 0 && kinds.every((kind) => kind === 'ScaledObject') ? 'KEDA' : 'Autoscaler'}
              </th>
              {cells((version) => (
                <ScalerCell version={version} />
              ))}
            </tr>
          </tbody>
        </table>
      </section>
      {rows.length === 0 && (
        <p className="note">No task queue is known yet. Temporal names them once a worker has polled.</p>
      )}
      {more}
    </Panel>
  );
}
