import {
  ApplicationFailure,
  condition,
  defineSignal,
  proxyActivities,
  setHandler,
  setWorkflowOptions,
  sleep,
} from '@temporalio/workflow';
import type * as activities from './activities';

/** The worker writes its build's bug here, since a workflow cannot read the environment. */
const bug: string = 'LAB_BUG';

const { succeed, fail, hold, chargeCard } = proxyActivities<typeof activities>({
  startToCloseTimeout: '1h',
  heartbeatTimeout: '30s',
});

function finished(): Promise<void> {
  let done = false;
  setHandler(defineSignal('finish'), () => {
    done = true;
  });
  return condition(() => done);
}

export async function quick(): Promise<void> {
  await succeed();
}

export async function passingGate(): Promise<void> {}

/** The input's message ends up two causes deep, under "Activity task failed". */
export async function failingGate(input?: { message?: string }): Promise<void> {
  await fail(input?.message ?? 'The check failed');
}

/** One gate that passes for one build and fails for the next: it fails when its input has a message. */
export async function smokeTest(input?: { message?: string }): Promise<void> {
  if (input?.message) await failingGate(input);
}

export async function longRunning(): Promise<void> {
  await finished();
}

export async function occupySlot(): Promise<void> {
  await Promise.race([finished(), hold()]);
}

/** Runs one activity that never ends, and that is soon retried once its worker has died. */
export async function outlast(): Promise<void> {
  await proxyActivities<typeof activities>({ startToCloseTimeout: '1h', heartbeatTimeout: '15s' }).hold();
}

/** Puts this many activities on a queue at once, each of which takes `ms`. */
export async function batch(taskQueue: string, count: number, ms: number): Promise<void> {
  const { takeTime } = proxyActivities<typeof activities>({ taskQueue, startToCloseTimeout: '1h' });
  await Promise.all(Array.from({ length: count }, () => takeTime(ms)));
}

/** Ordinary traffic. It returns its input. */
export async function chargeOrder(order: activities.Order = {}): Promise<activities.Order> {
  if (bug === 'panic') throw new TypeError("Cannot read properties of undefined (reading 'currency')");
  if (bug === 'fail') throw ApplicationFailure.nonRetryable('column total_cents does not exist', 'SchemaError');
  await chargeCard(order);
  return order;
}

/** Wakes every few seconds, on whichever build it is then routed to. */
export async function subscription(): Promise<void> {
  if (bug === 'nondeterminism') await succeed();
  for (;;) await sleep('5s');
}
setWorkflowOptions({ versioningBehavior: 'AUTO_UPGRADE' }, subscription);
