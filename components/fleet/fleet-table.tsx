import type { ReactNode } from 'react';
import { useQueryChoice } from '@/components/live/url-state';
import { refKey } from '@/lib/observation/ref';
import type { DeploymentSummary } from '@/lib/views';
import { FleetRow } from './fleet-row';
import { useHeldOrder } from './use-held-order';

const FIRST_ROWS = 100;
const columns = {
  Health: 'w-[106px]',
  Deployment: 'w-[20%]',
  Current: 'w-[13%]',
  Rollout: 'w-[18%]',
  'Task queues': '',
  Next: 'w-[17%]',
};

export function FleetTable({ deployments }: { deployments: DeploymentSummary[] }): ReactNode {
  const [rows, setRows] = useQueryChoice('rows', ['first', 'all']);
  const [ordered, holding] = useHeldOrder(deployments);
  const shown = rows === 'all' ? ordered : ordered.slice(0, FIRST_ROWS);
  return (
    <div className="panel py-1.5">
      <table aria-label="Deployments" className="w-full table-fixed max-lg:block" {...holding}>
        <thead className="note max-lg:hidden">
          <tr>
            {Object.entries(columns).map(([label, width]) => (
              <th key={label} scope="col" className={`py-2 font-medium ${width}`}>
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="max-lg:block">
          {shown.map((summary) => (
            <FleetRow key={refKey(summary)} summary={summary} />
          ))}
        </tbody>
      </table>
      {shown.length < deployments.length && (
        <div className="note flex flex-wrap items-center gap-3 border-t border-line py-3">
          These are the first {shown.length}, worst first.
          <button type="button" className="button text-ink" onClick={() => setRows('all')}>
            Show all {deployments.length}
          </button>
        </div>
      )}
    </div>
  );
}
