import { problem, route } from '@/app/api/responses';
import { limits } from '@/lib/api/limits';
import { parseStreamSubject } from '@/lib/links/urls';
import { getDashboard } from '@/server/monitor/accessor';
import { eventStream, hasRoom } from './event-stream';

export const dynamic = 'force-dynamic';

const headers = {
  'Content-Type': 'text/event-stream; charset=utf-8',
  // Compression and proxy buffers would hold events back.
  'Cache-Control': 'no-store, no-transform',
  'X-Accel-Buffering': 'no',
};

/** Not 503, which a page could not tell from a proxy that has lost us. */
function full(): Response {
  const detail = `Rollcall streams to at most ${limits.viewers} viewers at once. Try again later, or add a replica.`;
  return problem(429, detail, { 'Retry-After': '5' });
}

export const GET = route((_, query, signal) => {
  const subject = parseStreamSubject(query);
  if (!subject) return problem(400, 'Give either subject=fleet, subject=status or deployment=cluster/namespace/name.');
  return hasRoom() ? new Response(eventStream(getDashboard(), subject, signal), { headers }) : full();
});

/** Next would answer HEAD by calling GET, and never read or cancel the stream. */
export function HEAD(): Response {
  return hasRoom() ? new Response(null, { headers }) : full();
}
