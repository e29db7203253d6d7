import { setImmediate } from 'node:timers/promises';
import { collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import { gauges } from '@/lib/alerts/gauges';
import type { Dashboard } from '@/lib/api/dashboard';
import { refusedRequests } from '../http/busy';
import { pathOf } from '../http/path';
import type { Pages } from '../http/server';
import { getDashboard } from '../monitor/accessor';

/** A new registry for each scrape, so that no series outlives what it measured. */
export async function measure(dashboard: Dashboard): Promise<Registry> {
  const existing = dashboard.fleet().deployments.filter(({ deletedAt }) => !deletedAt);
  const views = existing.map((summary) => dashboard.verdict(summary));
  const state = { status: dashboard.status(), deployments: views.filter((view) => view !== null) };
  const registry = new Registry();
  for (const { name, help, series } of gauges(state)) {
    // Without labels, prom-client would report a gauge that has no series as 0.
    if (!series[0]) continue;
    await setImmediate();
    const gauge = new Gauge({ name, help, labelNames: Object.keys(series[0].labels), registers: [registry] });
    for (const { labels, value } of series) gauge.set(labels, value);
  }
  return registry;
}

function processMetrics(): Registry {
  const register = new Registry();
  collectDefaultMetrics({ register });
  register.registerMetric(refusedRequests);
  // Gauges with a counter's suffix, which promtool rejects. Each is the sum of another metric.
  for (const kind of ['handles', 'requests', 'resources']) register.removeSingleMetric(`nodejs_active_${kind}_total`);
  return register;
}

/** With thousands of deployments this is megabytes, so the monitor gets a turn between any two metrics. */
async function textOf(registry: Registry): Promise<string> {
  const texts: string[] = [];
  for (const { name } of registry.getMetricsAsArray()) {
    await setImmediate();
    texts.push(await registry.getSingleMetricAsString(name));
  }
  return `${texts.join('\n\n')}\n`;
}

/** Answers `/metrics`, and passes on every other request. */
export function withMetrics(handle: Pages['handle']): Pages['handle'] {
  const own = processMetrics();
  return async (request, response) => {
    if (pathOf(request) !== '/metrics') return handle(request, response);
    const registry = Registry.merge([await measure(getDashboard()), own]);
    const body = await textOf(registry);
    response.writeHead(200, { 'Content-Type': registry.contentType, 'Cache-Control': 'no-store' });
    response.end(body);
  };
}
