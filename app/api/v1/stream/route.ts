import { problem, route } from '@/app/api/responses';
import { parseStreamSubject } from '@/lib/urls';
import { getDashboard } from '@/server/monitor/accessor';
import { eventStream } from './event-stream';

export const dynamic = 'force-dynamic';

const headers = {
  'Content-Type': 'text/event-stream; charset=utf-8',
  // Compression and proxy buffers would hold events back.
  'Cache-Control': 'no-store, no-transform',
  'X-Accel-Buffering': 'no',
};

export const GET = route((_, query) => {
  const subject = parseStreamSubject(query);
  if (!subject) return problem(400, 'Give either subject=fleet, subject=status or deployment=cluster/namespace/name.');
  return new Response(eventStream(getDashboard(), subject), { headers });
});

/** Next would answer HEAD by calling GET, and never read or cancel the stream. */
export function HEAD(): Response {
  return new Response(null, { headers });
}
