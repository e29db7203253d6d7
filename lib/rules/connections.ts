import type { PlatformRule } from '../findings/rule';

export const connectionRules: PlatformRule[] = [];
