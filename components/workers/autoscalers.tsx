import type { ReactNode } from 'react';
import { Chip } from '@/components/ui/chip';
import { EmptyPanel, Panel } from '@/components/ui/panel';
import type { StatusStyle } from '@/components/ui/status-styles';
import type { AutoscalerView, VersionView } from '@/lib/views';
import { CannotSee } from './cannot-see';
import { Conditions } from './conditions';

function scalerStyle({ waitingForVersion, paused, ready, error }: AutoscalerView): StatusStyle {
  if (waitingForVersion) return { tone: 'idle', label: 'Awaits the build' };
  if (paused) return { tone: 'idle', label: 'Paused' };
  if (error) return { tone: 'warning', label: ready ? 'Failing' : 'Not ready' };
  if (ready === null) return { tone: 'unknown', label: 'No status yet' };
  return ready ? { tone: 'healthy', label: 'Ready' } : { tone: 'warning', label: 'Not ready' };
}

export function ScalerChip({ buildId, scaler }: { buildId: string; scaler: AutoscalerView }): ReactNode {
  const { tone, label } = scalerStyle(scaler);
  return (
    <Chip tone={tone} title={`${scaler.kind} ${scaler.name}`} data-scaler={scaler.name} data-build={buildId}>
      {label}
    </Chip>
  );
}

export function scalerLimits({ min, max, atMaximum }: AutoscalerView): string {
  return `${min} to ${max}${atMaximum ? ', at maximum' : ''}`;
}

export function Autoscalers({ version: { buildId, autoscalers, unseen } }: { version: VersionView }): ReactNode {
  if (unseen.includes('autoscalers'))
    return (
      <Panel title="Autoscaling">
        <CannotSee what="autoscalers" />
      </Panel>
    );
  if (autoscalers.length === 0) return <EmptyPanel title="Autoscaling">No autoscaler targets this version.</EmptyPanel>;
  return (
    <Panel title="Autoscaling">
      <ul className="rows">
        {autoscalers.map((scaler) => (
          <li key={`${scaler.kind} ${scaler.name}`}>
            <div className="flex flex-wrap items-center justify-between gap-x-2.5 gap-y-1">
              <code className="min-w-0">{scaler.name}</code>
              <ScalerChip buildId={buildId} scaler={scaler} />
            </div>
            <p className="note mt-1">
              {scaler.kind} · replicas {scalerLimits(scaler)}
            </p>
            {scaler.waitingForVersion ? (
              <p className="mt-1.5">It becomes ready once the build has registered with Temporal. This is normal.</p>
            ) : (
              scaler.error && <p className="mt-1.5 rounded-md bg-warning-soft px-2.5 py-1.5">{scaler.error}</p>
            )}
            <Conditions conditions={scaler.conditions} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
