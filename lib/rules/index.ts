import type { Rule } from '../findings/rule';
import { autoscalingRules } from './autoscaling';
import { gateRules } from './gates';
import { podCauseRules } from './pod-causes';
import { rolloutRules } from './rollout';
import { routingRules } from './routing';
import { platformRules } from './sources';
import { sunsetRules } from './sunset';
import { symptomRules } from './symptoms';
import { workerCauseRules } from './worker-causes';

export const deploymentRules: Rule[] = [
  ...symptomRules,
  ...podCauseRules,
  ...workerCauseRules,
  ...gateRules,
  ...rolloutRules,
  ...routingRules,
  ...sunsetRules,
  ...autoscalingRules,
];

export { platformRules };

export const ruleIds: string[] = [...deploymentRules, ...platformRules].map(({ id }) => id);
