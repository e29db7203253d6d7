import { AsyncLocalStorage } from 'node:async_hooks';
import type { Dashboard } from '@/lib/api/dashboard';

// The command and Next each load their own copy of every module, so only a global reaches both.
const slot: unique symbol = Symbol.for('rollcall.dashboard');
const statusSlot: unique symbol = Symbol.for('rollcall.page-status');
const globals = globalThis as { [slot]?: Dashboard; [statusSlot]?: AsyncLocalStorage<{ status: number }> };

globals[statusSlot] ??= new AsyncLocalStorage();
/** The page that is being rendered. */
export const currentPage = globals[statusSlot];

export function provideDashboard(dashboard: Dashboard): void {
  globals[slot] = dashboard;
}

export function getDashboard(): Dashboard {
  const dashboard = globals[slot];
  if (!dashboard) throw new Error('The monitor is not running. Start Rollcall with `npm start`, not with `next`.');
  return dashboard;
}

/** For a page to call before it returns its content. `server/http/page-status.ts` sends it. */
export function setPageStatus(status: number): void {
  const page = currentPage.getStore();
  if (page) page.status = status;
}
