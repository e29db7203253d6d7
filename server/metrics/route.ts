import { collectDefaultMetrics, Registry } from 'prom-client';
import type { Dashboard } from '@/lib/api/dashboard';
import { pathOf } from '../http/path';
import type { Pages } from '../http/server';
import { measure } from './measure';

function processMetrics(): Registry {
  const register = new Registry();
  collectDefaultMetrics({ register });
  // Gauges with a counter's suffix, which promtool rejects. Each is the sum of another metric.
  for (const kind of ['handles', 'requests', 'resources']) register.removeSingleMetric(`nodejs_active_${kind}_total`);
  return register;
}

/** Answers `/metrics`, and passes on every other request. */
export function withMetrics(handle: Pages['handle'], dashboard: Dashboard): Pages['handle'] {
  const own = processMetrics();
  return async (request, response) => {
    if (pathOf(request) !== '/metrics') return handle(request, response);
    const registry = Registry.merge([await measure(dashboard), own]);
    const body = await registry.metrics();
    response.writeHead(200, { 'Content-Type': registry.contentType, 'Cache-Control': 'no-store' });
    response.end(body);
  };
}
