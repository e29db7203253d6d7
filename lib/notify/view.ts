import { iso, isoOrNull } from '../format/time';
import type { WebhookView } from '../views';
import type { Subscription } from './audience';
import type { Outbox } from './outbox';

const UNSTORED = 'Messages wait until the database can be written, so that no other replica repeats them';

/** Field by field, because an entry also holds the URL. `heldSince` is since when its outbox cannot be stored. */
export function webhookView(
  place: Pick<WebhookView, 'cluster' | 'entry'>,
  { format, severity, owners, namespaces, rollouts }: Subscription & Pick<WebhookView, 'format'>,
  outbox: Outbox,
  heldSince: number | null,
): WebhookView {
  const { queue, lastSentAt, dropped, notBeforeAt } = outbox;
  const failure = heldSince === null ? outbox.failure : { reason: UNSTORED, sinceAt: heldSince };
  const retryAt = heldSince === null && queue.length > 0 && notBeforeAt > 0 ? iso(notBeforeAt) : null;
  return {
    ...place,
    ...{ format, severity, owners, namespaces, rollouts, dropped },
    lastSentAt: isoOrNull(lastSentAt),
    waiting: queue.length,
    failure: failure && { reason: failure.reason, since: iso(failure.sinceAt), retryAt },
  };
}
