import { isLoopback } from '../http/loopback';
import type { Option, OptionValues } from './options';
import { UsageError } from './usage-error';
import * as values from './values';

export const authOptions = {
  auth: { placeholder: 'mode', help: '"none", which off loopback must be asked for', read: values.auth },
} satisfies Record<string, Option>;

export interface AuthConfig {
  mode: 'none';
}

export function readAuthConfig({ one }: OptionValues, host: string): AuthConfig {
  if (one('auth') === null && !isLoopback(host)) {
    throw new UsageError(
      `On ${host}, anyone who can reach the port would see everything. Add --auth none to accept that.`,
    );
  }
  return { mode: 'none' };
}
