import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import { Chip } from '@/components/ui/chip';
import { OutLink } from '@/components/ui/links';
import { Panel } from '@/components/ui/panel';
import { gateStyles } from '@/components/ui/status-styles';
import { Clock } from '@/components/ui/time';
import { formatSpan } from '@/lib/format/time';
import type { GateView } from '@/lib/views';

export function hasFailed({ status }: GateView): boolean {
  return status !== 'Running' && status !== 'Completed';
}

/** The failure, if there is one, and the way to the run. */
export function GateFailure({ gate }: { gate: GateView }): ReactNode {
  return (
    <div className="mt-1.5 grid grid-cols-1 gap-1.5">
      {gate.failure && (
        <p data-gate-failure className="rounded-md bg-critical-soft px-2.5 py-1.5">
          {gate.failure}
        </p>
      )}
      {!gate.failure && hasFailed(gate) && (
        <p className="note">{gateStyles[gate.status].label}. Rollcall holds no failure text for this run.</p>
      )}
      {gate.url ? (
        <div>
          <OutLink url={gate.url}>Open the run in Temporal</OutLink>
        </div>
      ) : (
        <p className="note">
          Workflow <code>{gate.workflowId}</code>, run <code>{gate.runId}</code>. Start Rollcall with{' '}
          <code className="whitespace-nowrap">--temporal-ui-url</code> to get a link to it.
        </p>
      )}
    </div>
  );
}

export function Gates({ gates }: { gates: GateView[] }): ReactNode {
  const [shown, more] = useCapped(
    gates.toSorted((a, b) => Number(hasFailed(b)) - Number(hasFailed(a))),
    4,
    'runs',
  );
  if (gates.length === 0) return null;
  return (
    <Panel title="Gate runs">
      <ul className="rows">
        {shown.map((gate) => (
          <li key={`${gate.workflowId} ${gate.runId}`} data-gate-status={gate.status}>
            <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
              <Chip tone={gateStyles[gate.status].tone}>{gateStyles[gate.status].label}</Chip>
              <span className="min-w-0">
                {gate.workflowType ?? 'Gate'} on <code>{gate.taskQueue}</code>
              </span>
              {gate.startedAt && (
                <span className="note sm:ml-auto">
                  <Clock at={gate.startedAt} />
                  {gate.closedAt && `, took ${formatSpan(Date.parse(gate.startedAt), Date.parse(gate.closedAt))}`}
                </span>
              )}
            </div>
            <GateFailure gate={gate} />
          </li>
        ))}
      </ul>
      {more}
    </Panel>
  );
}
