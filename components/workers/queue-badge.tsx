import type { ReactNode } from 'react';
import { Chip } from '@/components/ui/chip';
import { queueLabels } from '@/components/ui/status-styles';
import { formatDuration, SECOND } from '@/lib/format/time';
import type { TaskQueueView } from '@/lib/views';

export function QueueBadge({ buildId, queue }: { buildId: string; queue: TaskQueueView }): ReactNode {
  return (
    <Chip
      tone={queue.health}
      title={queue.reason}
      data-state={queue.state}
      data-build={buildId}
      data-queue={queue.name}
      data-type={queue.type}
    >
      {queueLabels[queue.state]}
    </Chip>
  );
}

function backlogText({ backlog }: TaskQueueView): string {
  if (!backlog) return 'backlog not measured';
  return backlog.count === 0
    ? 'no backlog'
    : `${backlog.count.toLocaleString('en')} waiting, oldest ${formatDuration(backlog.ageSeconds * SECOND)}`;
}

export function queueNote(queue: TaskQueueView): string {
  const { state, reason } = queue;
  if (state === 'retired' || (state !== 'polling' && !queue.backlog)) return reason;
  return `${reason} · ${backlogText(queue)}`;
}
