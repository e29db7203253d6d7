import type { ReactNode } from 'react';
import { Panel } from '@/components/ui/panel';
import { StatusLine } from '@/components/ui/status-line';
import type { StatusStyle } from '@/components/ui/status-styles';
import { Ago, Clock } from '@/components/ui/time';
import { capitalise, plural } from '@/lib/format/text';
import { describeSubscription } from '@/lib/notify/describe';
import type { WebhookView } from '@/lib/views';

function statusOf({ failure, lastSentAt }: WebhookView): StatusStyle {
  if (failure) return { label: 'Failing', tone: 'critical' };
  return lastSentAt ? { label: 'Delivered', tone: 'healthy' } : { label: 'Nothing sent yet', tone: 'unknown' };
}

function Webhook({ webhook }: { webhook: WebhookView }): ReactNode {
  const { entry, format, lastSentAt, waiting, dropped, failure } = webhook;
  return (
    <li data-webhook={entry} className="grid break-inside-avoid grid-cols-1 gap-1">
      <StatusLine status={statusOf(webhook)}>
        <strong className="font-semibold">Webhook {entry}</strong> · {capitalise(describeSubscription(webhook))}
      </StatusLine>
      {failure && (
        <p>
          Since <Clock at={failure.since} />: {failure.reason}.
          {failure.retryAt && (
            <>
              {' '}
              The next try is at <Clock at={failure.retryAt} />.
            </>
          )}
        </p>
      )}
      <p className="note">
        {format === 'slack' ? 'Slack’s format' : 'JSON'}
        {lastSentAt && (
          <>
            {' '}
            · last sent <Ago at={lastSentAt} />
          </>
        )}
        {` · ${waiting > 0 ? plural(waiting, 'message') : 'none'} waiting`}
        {dropped > 0 && ` · ${dropped} dropped`}
      </p>
    </li>
  );
}

export function WebhooksPanel({ webhooks }: { webhooks: WebhookView[] }): ReactNode {
  if (webhooks.length === 0) return null;
  return (
    <Panel
      title="Chat"
      aside={
        <span className="note">
          <code>rollcall test-notify</code> sends each a test message
        </span>
      }
    >
      <ul className="rows gap-x-8 lg:columns-2">
        {webhooks.map((webhook) => (
          <Webhook key={webhook.entry} webhook={webhook} />
        ))}
      </ul>
    </Panel>
  );
}
