import type { ReactNode } from 'react';
import { Panel } from '@/components/ui/panel';
import { phaseStyles, tones } from '@/components/ui/status-styles';
import { Conditions } from '@/components/workers/conditions';
import type { DeploymentView, VersionView } from '@/lib/views';

export function ControllerView({
  deployment,
  version: { controller, phase, health },
}: {
  deployment: DeploymentView;
  version: VersionView;
}): ReactNode {
  return (
    <Panel title="The controller’s view and ours">
      <dl className="facts">
        <dt>Controller</dt>
        <dd>{controller ? <code>{controller.status}</code> : 'Its status does not mention this version.'}</dd>
        <dt>Rollcall</dt>
        <dd>
          {phaseStyles[phase].label}, {tones[health].label.toLowerCase()}
        </dd>
      </dl>
      {controller?.differences.map((difference) => (
        <p key={difference} className="mt-2 border-l-2 border-muted pl-2.5">
          {difference}
        </p>
      ))}
      <Conditions conditions={deployment.conditions} />
    </Panel>
  );
}
