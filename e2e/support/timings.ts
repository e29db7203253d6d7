import { expect } from '@playwright/test';
import { type App, type Lab, startDashboard } from '../lab/index';
import { statusOf, viewOf } from './api';
import { alarmsIn } from './stream-recorder';

/**
 * Flags for a test that says what never shows. Under the lab's short timings, a busy machine can delay a worker, a
 * reading or a scripted step for long enough to deserve an alarm.
 */
export const slowTimings = [
  ...['--poll-interval', '5s', '--poller-timeout', '5m'],
  ...['--startup-grace', '5m', '--hold-time', '5m'],
];

/**
 * A long hold time would also hide a rule that is wrong. So this starts a second dashboard, which has none, and returns
 * a check for the moments when the lab is at rest: that no rule sees a fault then.
 */
export async function startRuleCheck(lab: Lab, flags: string[] = []): Promise<(app: App) => Promise<void>> {
  const dashboard = await startDashboard(lab, {
    flags: [...slowTimings, '--poll-interval', '1s', '--hold-time', '0s', ...flags],
  });
  return async (app) => {
    const askedAt = Date.now();
    const judgement = async (): Promise<object> => {
      const [view, status] = await Promise.all([viewOf(dashboard, app), statusOf(dashboard)]);
      const isNew = Date.parse(view?.assessedAt ?? '') > askedAt;
      return { isNew, blind: view?.blind, alarms: alarmsIn([view, status]) };
    };
    await expect.poll(judgement, { intervals: [250] }).toEqual({ isNew: true, blind: null, alarms: [] });
  };
}
