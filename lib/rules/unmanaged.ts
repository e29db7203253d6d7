import type { Rule } from '../findings/rule';

export const unmanagedRules: Rule[] = [];
