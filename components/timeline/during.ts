import type { Zone } from '@/components/live/zone';
import { shortTime } from '@/components/ui/time';
import { formatSpan } from '@/lib/format/time';
import type { Stretch } from '@/lib/timeline/lanes';

export function during({ from, to, open, event }: Stretch, now: number, zone: Zone): string {
  const start = `${event.approximate ? 'about ' : ''}${shortTime(from, now, zone)}`;
  return `${open ? `since ${start}` : `${start} to ${shortTime(to, now, zone)}`} (${formatSpan(from, to)})`;
}
