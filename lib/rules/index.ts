import type { PlatformRule, Rule, RuleRecord } from '../findings/rule';
import { autoscalingRules } from './autoscaling';
import { connectionRules } from './connections';
import { controllerRules } from './controller';
import { gateRules } from './gates';
import { podCauseRules } from './pod-causes';
import { rolloutRules } from './rollout';
import { taskQueueRoutedElsewhere } from './routed-elsewhere';
import { routingRules } from './routing';
import { sourceUnavailable } from './source-unavailable';
import { workflowsStranded } from './stranded';
import { sunsetRules } from './sunset';
import { symptomRules } from './symptoms';
import { unmanagedRules } from './unmanaged';
import { strayQueueUnserved, taskQueueUnserved } from './unserved';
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
  taskQueueRoutedElsewhere,
  taskQueueUnserved,
  workflowsStranded,
  ...sunsetRules,
  ...autoscalingRules,
  ...unmanagedRules,
];

export const platformRules: PlatformRule[] = [
  ...controllerRules,
  ...connectionRules,
  sourceUnavailable,
  strayQueueUnserved,
];

/** Each once: a rule may be checked both on deployments and on the platform. */
export const allRules: RuleRecord[] = [
  ...new Map([...deploymentRules, ...platformRules].map((rule) => [rule.id, rule])).values(),
];

export const ruleIds: string[] = allRules.map(({ id }) => id);
