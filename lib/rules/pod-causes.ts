import type { Rule } from '../findings/rule';
import { nodeLost, podsEvicted } from './pod-disruptions';
import { podsCannotStart } from './pods-cannot-start';
import { podsCrashing } from './pods-crashing';
import { probeFailing } from './probe-failing';
import { scaledToZero } from './scaled-to-zero';

export const podCauseRules: Rule[] = [podsCrashing, podsCannotStart, probeFailing, podsEvicted, nodeLost, scaledToZero];
