import { isWebUrl } from '@/lib/links/urls';
import { describeSubscription } from '@/lib/notify/describe';
import { testMessage } from '@/lib/notify/messages';
import type { Config } from '../config/config';
import { linkBaseOf } from '../http/site';
import { post } from '../notify/post';
import { UsageError } from '../startup-error';
import type { Outcome } from './commands';

/** One try for each webhook, all at once. It needs no cluster, and touches no history. */
export async function testNotify(config: Config): Promise<Outcome> {
  if (config.notify.length === 0) {
    throw new UsageError('There is no webhook to test. Add notify to a settings file, and name that with --config.');
  }
  const occasion = { linkBase: linkBaseOf(config), now: Date.now() };
  const results = await Promise.all(
    config.notify.map(async (webhook, index) => {
      const about = describeSubscription(webhook);
      const failure = await post(webhook, testMessage(about, occasion));
      return {
        failure,
        line: `Webhook ${index + 1} (${about}): ${failure ? `not sent. ${failure.reason}` : 'sent'}.\n`,
      };
    }),
  );
  const note = isWebUrl(occasion.linkBase) ? '' : 'Messages hold a path, not a link. Set --public-url.\n';
  return {
    output: results.map(({ line }) => line).join('') + note,
    code: Number(results.some(({ failure }) => failure)),
  };
}
