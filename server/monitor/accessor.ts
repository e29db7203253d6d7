import type { Dashboard } from '@/lib/dashboard';

// The command and Next each load their own copy of every module, so only a global reaches both.
const slot: unique symbol = Symbol.for('rollcall.dashboard');
const globals = globalThis as { [slot]?: Dashboard };

export function provideDashboard(dashboard: Dashboard): void {
  globals[slot] = dashboard;
}

export function getDashboard(): Dashboard {
  const dashboard = globals[slot];
  if (!dashboard) throw new Error('The monitor is not running. Start Rollcall with `npm start`, not with `next`.');
  return dashboard;
}
