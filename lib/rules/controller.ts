import type { PlatformRule } from '../findings/rule';

export const controllerRules: PlatformRule[] = [];
