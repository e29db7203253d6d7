import { existsSync } from 'node:fs';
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

export async function takeTime(ms: number): Promise<void> {
  await Context.current().sleep(ms);
}

export interface Order {
  /** While this file exists, a dependency of every build is down. */
  outageFile?: string;
  /** The card is never ready, and the activity says so by a failure that is marked as benign. */
  pending?: boolean;
  note?: string;
}

export async function chargeCard({ outageFile, pending }: Order): Promise<void> {
  if (process.env.LAB_BUG === 'activity') throw ApplicationFailure.retryable('401 invalid API key', 'GatewayError');
  if (outageFile && existsSync(outageFile)) throw ApplicationFailure.retryable('connection refused', 'DatabaseError');
  if (pending) throw ApplicationFailure.create({ message: 'not ready yet', category: 'BENIGN' });
}
