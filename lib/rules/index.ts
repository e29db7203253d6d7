import type { PlatformRule, Rule } from '../findings/rule';
import { autoscalingRules } from './autoscaling';
import { connectionRules } from './connections';
import { controllerRules } from './controller';
import { gateRules } from './gates';
import { podCauseRules } from './pod-causes';
import { rolloutRules } from './rollout';
import { routingRules } from './routing';
import { sourceUnavailable } from './source-unavailable';
import { sunsetRules } from './sunset';
import { symptomRules } from './symptoms';
import { unmanagedRules } from './unmanaged';
import { workRules } from './work';
import { workerCauseRules } from './worker-causes';

export const deploymentRules: Rule[] = [
  ...symptomRules,
  ...workRules,
  ...podCauseRules,
  ...workerCauseRules,
  ...gateRules,
  ...rolloutRules,
  ...routingRules,
  ...sunsetRules,
  ...autoscalingRules,
  ...unmanagedRules,
];

export const platformRules: PlatformRule[] = [...controllerRules, ...connectionRules, sourceUnavailable];

export const ruleIds: string[] = [...deploymentRules, ...platformRules].map(({ id }) => id);
