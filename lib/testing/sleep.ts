import { MINUTE, SECOND } from '../format/time';
import type { World } from './world';

/** KEDA takes `v1` to zero under a running activity. Its retry wakes `v1`, which then runs for the cooldown. */
export function cutActivity(world: World, { failsAfterMs = 30 * SECOND, timeoutMs = 0 } = {}): World {
  const v1 = world.build('v1').autoscale({ cooldownMs: MINUTE }).scale(0, 'keda');
  const failedAt = world.now + failsAfterMs;
  world.look().run(Math.max(failsAfterMs, 0));
  const attempt = (world.temporal.retried.get('v1')?.[0]?.attempt ?? 1) + 1;
  const run = { workflowId: 'report-1', runId: 'run-1', activityType: 'render' };
  world.temporal.retried.set('v1', [{ ...run, attempt, failedAt, aliveAt: failedAt - timeoutMs }]);
  world.run(15 * SECOND);
  v1.scale(1, 'keda').start();
  return world.run(MINUTE);
}
