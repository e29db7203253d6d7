import { setTimeout as sleep } from 'node:timers/promises';

/** Ends a wait at once: trying again cannot help. */
export class AbortWait extends Error {}

/** Resolves with the first truthy result of `probe`. A probe that throws is tried again. */
export async function waitFor<T>(
  what: string,
  probe: () => T | Promise<T>,
  { timeoutMs = 90_000, intervalMs = 150 } = {},
): Promise<Exclude<T, false | null | undefined>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  do {
    try {
      const result = await probe();
      if (result) return result as Exclude<T, false | null | undefined>;
      cause = undefined;
    } catch (error) {
      if (error instanceof AbortWait) throw error;
      cause = error;
    }
    await sleep(intervalMs);
  } while (Date.now() < deadline);
  throw new Error(`Waited ${timeoutMs / 1000} s for ${what}${cause ? `: ${cause}` : ''}`, { cause });
}
