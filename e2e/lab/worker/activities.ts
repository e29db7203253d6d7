import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/workflow';

export async function succeed(): Promise<void> {}

export async function fail(message: string): Promise<void> {
  const cause = ApplicationFailure.nonRetryable(message, 'CheckFailed');
  throw ApplicationFailure.create({ message: 'Smoke test failed', nonRetryable: true, cause });
}

/** Holds its slot until cancelled. */
export async function hold(): Promise<void> {
  for (;;) {
    Context.current().heartbeat();
    await Context.current().sleep(500);
  }
}
