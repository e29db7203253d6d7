import type { ReactNode } from 'react';
import { FoldedSteps } from '@/components/findings/steps';
import { GateFailure, hasFailed } from '@/components/gates/gates';
import { Icon } from '@/components/ui/icon';
import { OutLink } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import { Panel } from '@/components/ui/panel';
import { stepStyles } from '@/components/ui/status-styles';
import { Clock, Countdown } from '@/components/ui/time';
import type { DeploymentView, LadderStep } from '@/lib/views';

const strategyTitles: Record<string, string> = {
  Progressive: 'Progressive rollout',
  AllAtOnce: 'All-at-once rollout',
  Manual: 'Manual rollout',
};

function When({ step: { state, at, approximate, endsAt } }: { step: LadderStep }): ReactNode {
  if (state === 'active' && endsAt) return <Countdown at={endsAt} as="left" />;
  if (state === 'skipped') return 'skipped';
  return (
    at && (
      <>
        {state === 'active' && 'since '}
        <Clock at={at} approximate={approximate} />
      </>
    )
  );
}

function manualTitle({ rollout, versions }: DeploymentView): string {
  if (rollout.target === rollout.current) return 'Hand rollouts back to the controller';
  const isWorse = versions.some(({ isTarget, comparison }) => isTarget && comparison?.verdict === 'worse');
  return isWorse ? 'Take this build back' : 'Promote it by hand';
}

export function Ladder({ deployment }: { deployment: DeploymentView }): ReactNode {
  const { ladder, rollout, versions } = deployment;
  const failedGates = versions.find(({ isTarget }) => isTarget)?.gates.filter(hasFailed) ?? [];
  // Labels repeat when two steps ramp alike, and a step is its place on the ladder.
  const steps = ladder.map((step, place) => ({ step, place }));
  return (
    <Panel title={strategyTitles[rollout.strategy ?? ''] ?? 'Rollout'}>
      <ol className="rows">
        {steps.map(({ step, place }) => {
          const { icon, text, label } = stepStyles[step.state];
          const gate = failedGates.find(({ runId }) => runId === step.runId);
          return (
            <li
              key={place}
              data-step={step.state}
              aria-current={step.state === 'active' ? 'step' : undefined}
              className="flex items-baseline gap-3"
            >
              <span role="img" aria-label={label} className={text}>
                <Icon name={icon} />
              </span>
              <div className="min-w-0 flex-1">
                <span className={step.state === 'active' ? 'font-semibold' : ''}>
                  <OutLink url={gate ? null : step.url}>
                    <Named text={step.label} marks={step.labelMarks} />
                  </OutLink>
                </span>
                {gate ? <GateFailure gate={gate} /> : step.note && <p className="note">{step.note}</p>}
              </div>
              <span className="note shrink-0 tabular-nums">
                <When step={step} />
              </span>
            </li>
          );
        })}
      </ol>
      <FoldedSteps title={manualTitle(deployment)} steps={deployment.manualSteps} />
    </Panel>
  );
}
