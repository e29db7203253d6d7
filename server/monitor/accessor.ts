import { AsyncLocalStorage } from 'node:async_hooks';
import type { Dashboard } from '@/lib/api/dashboard';

// The command and Next each load their own copy of every module, so only a global reaches both.
const slot: unique symbol = Symbol.for('rollcall.dashboard');
const statusSlot: unique symbol = Symbol.for('rollcall.page-status');
const globals = globalThis as {
  [slot]?: AsyncLocalStorage<Dashboard>;
  [statusSlot]?: AsyncLocalStorage<{ status: number }>;
};

globals[statusSlot] ??= new AsyncLocalStorage();
/** The page that is being rendered. */
export const currentPage = globals[statusSlot];

globals[slot] ??= new AsyncLocalStorage();
const currentDashboard = globals[slot];

/** `dashboard` is what the sender of one request may see. No other is kept where a route could reach it. */
export function withDashboard<Result>(dashboard: Dashboard, answer: () => Result): Result {
  return currentDashboard.run(dashboard, answer);
}

/** Ask anew in each request: one that is kept, or anything taken from it, would show one viewer another's share. */
export function getDashboard(): Dashboard {
  const dashboard = currentDashboard.getStore();
  if (!dashboard)
    throw new Error('No request has passed the sign-in. Start Rollcall with `npm start`, not with `next`.');
  return dashboard;
}

/** For a page to call before it returns its content. `server/http/page-status.ts` sends it. */
export function setPageStatus(status: number): void {
  const page = currentPage.getStore();
  if (page) page.status = status;
}
