import type { ReactNode } from 'react';
import { hasFailed } from '@/components/gates/gates';
import { PageLink } from '@/components/ui/links';
import { phaseStyles, tones } from '@/components/ui/status-styles';
import { Clock } from '@/components/ui/time';
import { pageUrl } from '@/lib/links/urls';
import type { DeploymentRef } from '@/lib/observation/ref';
import type { Axis } from '@/lib/timeline/axis';
import type { Lane } from '@/lib/timeline/lanes';
import { type FutureStep, visibleGates } from '@/lib/timeline/marks';
import type { VersionView } from '@/lib/views';
import { isRetired, needsAttention } from '@/lib/views/health';
import { FutureBar, Gate, PhaseBar } from './marks';
import { Outages } from './outages';

function Standing({ version }: { version: VersionView }): ReactNode {
  const { phase, health, trafficPercentage, trafficUnknown, phaseSince } = version;
  const isSplit = !trafficUnknown && trafficPercentage > 0 && trafficPercentage < 100;
  const share = phase === 'ramping' ? ` ${trafficPercentage}%` : `, keeps ${trafficPercentage}%`;
  const label = phaseStyles[phase].label + (isSplit ? share : '');
  const troubled = needsAttention(health);
  if (!isRetired(phase) || troubled)
    return (
      <>
        {label} ·{' '}
        <span data-health={health} className={troubled ? `font-semibold ${tones[health].text}` : ''}>
          {tones[health].label}
        </span>
      </>
    );
  if (version.gates.some(hasFailed)) return `${label} · gate failed`;
  return (
    <>
      {label} {phaseSince && <Clock at={phaseSince} approximate={version.phaseSinceApproximate} />}
    </>
  );
}

interface Props {
  deployment: DeploymentRef;
  lane: Lane<VersionView>;
  axis: Axis;
  future: FutureStep[];
}

export function LaneRow({ deployment, lane: { version, bars, gates, outages }, axis, future }: Props): ReactNode {
  const { buildId } = version;
  return (
    <div data-lane={buildId} className="timeline-row min-h-[52px]">
      <div className="timeline-label sm:pb-1.5">
        <PageLink href={pageUrl.version(deployment, buildId)} className="link block font-mono -outline-offset-2">
          {buildId}
        </PageLink>
        <div className="text-muted max-sm:whitespace-nowrap">
          <Standing version={version} />
        </div>
      </div>
      <div className="col-start-2 pt-1 pb-2">
        <div className="relative h-[26px]">
          {bars
            .filter(({ to }) => to > axis.from)
            .map((bar) => (
              <PhaseBar key={`${bar.event.at} ${bar.phase} ${bar.event.percentage}`} bar={bar} axis={axis} />
            ))}
          {visibleGates(gates, axis).map((gate) => (
            <Gate key={gate.at} gate={gate} axis={axis} />
          ))}
        </div>
        <Outages outages={outages} axis={axis} />
      </div>
      <div className="relative mt-1">
        {future
          .filter((step) => step.buildId === buildId)
          .map((step) => (
            <FutureBar key={step.x} step={step} now={axis.to} />
          ))}
      </div>
    </div>
  );
}
