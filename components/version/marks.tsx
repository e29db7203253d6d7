import type { ReactNode } from 'react';
import { Chip, PhaseMark } from '@/components/ui/chip';
import { PageLink } from '@/components/ui/links';
import { phaseStyles } from '@/components/ui/status-styles';
import { Ago, Clock } from '@/components/ui/time';
import { pageUrl } from '@/lib/links/urls';
import type { DeploymentView, VersionView } from '@/lib/views';
import { isRetired } from '@/lib/views/health';

/** A version's health and phase. An old link also leads to the version that serves in its place. */
export function Marks({ deployment, version }: { deployment: DeploymentView; version: VersionView }): ReactNode {
  const { health, phase, phaseSince, phaseSinceApproximate, trafficPercentage, trafficUnknown } = version;
  const since = phaseSince && { at: phaseSince, approximate: phaseSinceApproximate };
  const current = deployment.versions.find((each) => each.phase === 'current');
  return (
    <>
      <Chip tone={health} />
      <span data-version-phase={phase} className="text-[13px]">
        <PhaseMark phase={phase}>
          {phaseStyles[phase].label} {since && phase === 'pruned' && <Ago {...since} />}
          {since && phase !== 'pruned' && (
            <>
              since <Clock {...since} />
            </>
          )}
          {trafficPercentage > 0 && !trafficUnknown && !version.sharedQueues && (
            <span className="max-sm:hidden"> · {trafficPercentage}% of new workflows</span>
          )}
        </PhaseMark>
      </span>
      {current && isRetired(phase) && (
        <span data-current className="text-[13px]">
          <PhaseMark phase="current">
            <PageLink href={pageUrl.version(deployment, current.buildId)} className="link underline">
              <code>{current.buildId}</code>
            </PageLink>{' '}
            is current
          </PhaseMark>
        </span>
      )}
    </>
  );
}
