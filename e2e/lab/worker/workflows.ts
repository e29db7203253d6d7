import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';
import type * as activities from './activities';

const { succeed, fail, hold } = proxyActivities<typeof activities>({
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
