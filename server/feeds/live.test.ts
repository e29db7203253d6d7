import { expect, onTestFinished, test, vi } from 'vitest';
import { settled } from '@/lib/testing/world';
import { loadConfig } from '../config/config';
import { silentLog } from '../monitor/testing/rig';
import { TemporalClient } from '../temporal/client';
import { liveFeedMaker } from './live';

test('feeds that are made apart, as for each term of a replica, spend one budget', () => {
  const world = settled();
  const newFeed = liveFeedMaker(loadConfig({}, {}), 2, silentLog);
  // Each client declares its demand to the budget that it will spend.
  const declared = vi.spyOn(TemporalClient.prototype, 'declare');
  onTestFinished(() => declared.mockRestore());
  for (const cluster of ['east', 'west', 'east']) {
    // Nothing is dialled before a feed is told what to read.
    const feed = newFeed({
      cluster,
      facts: () => world.observe().kubernetes,
      access: () => ({ name: 'temporal', hostPort: 'temporal.example.com:7233' }),
      stop() {},
    });
    feed.observe({ ...world.ref, cluster });
    feed.stop();
  }
  const budgets = [...new Set(declared.mock.contexts)].map(({ budget }) => budget);
  expect([budgets.length, new Set(budgets).size]).toEqual([3, 1]);
});
