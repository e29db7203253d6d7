import { json, problem, refuse, route } from '@/app/api/responses';
import { limits } from '@/lib/api/limits';
import { DAY, HOUR } from '@/lib/format/time';
import { pageUrl } from '@/lib/links/urls';
import type { DeploymentRef } from '@/lib/observation/ref';
import { fromHistory, missing } from '@/lib/share/lookup';
import { isProblem, readInstant } from '@/lib/share/problem';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route<DeploymentRef>(async (ref, query) => {
  const dashboard = getDashboard();
  const status = dashboard.status();
  const to = readInstant(query, 'to', status) ?? Date.parse(status.now);
  if (isProblem(to)) return refuse(to);
  const from = readInstant(query, 'from', status) ?? to - HOUR;
  if (isProblem(from)) return refuse(from);
  if (from >= to) return problem(400, 'The parameter "from" must be earlier than "to".');
  if (to - from > limits.rangeMs) {
    return problem(
      400,
      `"from" and "to" may be at most ${limits.rangeMs / DAY} days apart. Ask for the range in parts.`,
    );
  }
  const samples = await fromHistory(dashboard, dashboard.samples(ref, from, to), pageUrl.subject(ref));
  if (isProblem(samples)) return refuse(samples);
  return samples ? json(samples) : refuse(missing(dashboard, ref));
});
