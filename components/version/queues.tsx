import type { ReactNode } from 'react';
import { useFrozenAt } from '@/components/live/rendered';
import { useCapped } from '@/components/ui/capped';
import { Chip } from '@/components/ui/chip';
import { OutLink } from '@/components/ui/links';
import { EmptyPanel, Panel } from '@/components/ui/panel';
import { pollerStyles } from '@/components/ui/status-styles';
import { Ago, Clock } from '@/components/ui/time';
import { QueueBadge, queueNote } from '@/components/workers/queue-badge';
import type { PollerView, TaskQueueView, VersionView } from '@/lib/views';
import { compareHealth, needsAttention } from '@/lib/views/health';

function Poller({ poller, queue }: { poller: PollerView; queue: TaskQueueView }): ReactNode {
  const { identity, state, pod, lastPollAt, sdk, slots } = poller;
  const { label, tone } = pollerStyles[state];
  // A view is stored when its story changes, so its reading may be much older than a frozen page's instant.
  const frozen = useFrozenAt() !== null;
  // A replaced pod lingers in Temporal's list, which is no fault while the queue is served. An old reading proves nothing.
  const troubled = needsAttention(queue.health);
  const shownTone = queue.state === 'unknown' ? 'unknown' : state === 'live' || troubled ? tone : 'idle';
  const facts = [!pod && 'no pod matches', sdk, slots && `${slots.used} of ${slots.used + slots.free} slots in use`];
  return (
    <li
      data-poller={state}
      className="flex flex-wrap items-center gap-x-3 gap-y-1 rounded-md border border-line px-2.5 py-1.5"
    >
      <div className="min-w-0 flex-1 basis-56">
        <code title={identity}>{pod ?? identity}</code>
        <div className="note">{facts.filter(Boolean).join(' · ')}</div>
      </div>
      <Chip tone={shownTone}>{label}</Chip>
      <span className="note min-w-28 sm:text-right">
        polled{' '}
        {frozen && queue.readAt ? (
          <Ago at={lastPollAt} from={queue.readAt} suffix=" earlier" />
        ) : (
          <Ago at={lastPollAt} />
        )}
      </span>
    </li>
  );
}

function Queue({ buildId, queue }: { buildId: string; queue: TaskQueueView }): ReactNode {
  const frozen = useFrozenAt() !== null;
  const [pollers, more] = useCapped(queue.pollers, 5, 'pollers', `${queue.type} ${queue.name}`);
  return (
    <li>
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
        <h3 className="min-w-0 font-semibold">
          <code>{queue.name}</code> <span className="note font-normal">{queue.type}</span>
        </h3>
        <QueueBadge buildId={buildId} queue={queue} />
        {queue.url && (
          <OutLink url={queue.url} className="link ml-auto text-xs">
            Temporal
          </OutLink>
        )}
      </div>
      <p className="note mt-1">
        {queueNote(queue)}
        {queue.borrowed && ' · expected, since this version has not registered'}
        {queue.readAt && queue.state !== 'retired' && (
          <>
            {' '}
            · read{' '}
            {frozen ? (
              <>
                at <Clock at={queue.readAt} />
              </>
            ) : (
              <Ago at={queue.readAt} />
            )}
          </>
        )}
      </p>
      {pollers.length > 0 && (
        <ul className="mt-2 grid grid-cols-1 gap-1.5">
          {pollers.map((poller) => (
            <Poller key={poller.identity} poller={poller} queue={queue} />
          ))}
        </ul>
      )}
      {more}
    </li>
  );
}

export function Queues({ version: { buildId, taskQueues, phase } }: { version: VersionView }): ReactNode {
  const [queues, more] = useCapped(
    taskQueues.toSorted((a, b) => compareHealth(a.health, b.health)),
    8,
    'queues',
  );
  if (queues.length === 0)
    return phase !== 'pruned' && <EmptyPanel title="Task queues and pollers">No task queue is known yet.</EmptyPanel>;
  return (
    <Panel title={phase === 'pruned' ? 'Task queues that it polled' : 'Task queues and pollers'}>
      <ul className="rows">
        {queues.map((queue) => (
          <Queue key={`${queue.type} ${queue.name}`} buildId={buildId} queue={queue} />
        ))}
      </ul>
      {more}
    </Panel>
  );
}
