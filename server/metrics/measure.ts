import { Gauge, Registry } from 'prom-client';
import { gauges } from '@/lib/alerts/gauges';
import type { Dashboard } from '@/lib/api/dashboard';

/** A new registry for each scrape, so that no series outlives what it measured. */
export async function measure(dashboard: Dashboard): Promise<Registry> {
  const existing = dashboard.fleet().deployments.filter(({ deletedAt }) => !deletedAt);
  const views = await Promise.all(existing.map((summary) => dashboard.deployment(summary)));
  const state = { status: dashboard.status(), deployments: views.filter((view) => view !== null) };
  const registry = new Registry();
  for (const { name, help, series } of gauges(state)) {
    // Without labels, prom-client would report a gauge that has no series as 0.
    if (!series[0]) continue;
    const gauge = new Gauge({ name, help, labelNames: Object.keys(series[0].labels), registers: [registry] });
    for (const { labels, value } of series) gauge.set(labels, value);
  }
  return registry;
}
