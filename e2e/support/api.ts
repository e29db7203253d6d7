import { expect } from '@playwright/test';
import type { DeploymentView, Finding, StatusView, TimelineEvent } from '@/lib/views';
import type { App, Dashboard, Lab } from '../lab/index';

export function pagePath(app: App, build?: string): string {
  return `/d/lab/${app.deploymentName}${build ? `/v/${build}` : ''}`;
}

export function apiPath(app: App, rest = ''): string {
  return `/api/v1/deployments/lab/${app.deploymentName}${rest}`;
}

export async function getText({ url }: Dashboard, path: string): Promise<string> {
  const response = await fetch(url + path);
  const text = await response.text();
  if (!response.ok) throw new Error(`GET ${path}: ${response.status} ${text}`);
  return text;
}

export async function getJson<T>(dashboard: Dashboard, path: string): Promise<T> {
  return JSON.parse(await getText(dashboard, path));
}

export function statusOf(dashboard: Dashboard): Promise<StatusView> {
  return getJson(dashboard, '/api/v1/status');
}

/** Undefined until the dashboard has seen it. */
export async function viewOf({ url }: Dashboard, app: App): Promise<DeploymentView | undefined> {
  const response = await fetch(url + apiPath(app));
  return response.ok ? response.json() : undefined;
}

export async function untilHealth(dashboard: Dashboard, app: App, health: string): Promise<void> {
  await expect
    .poll(() => viewOf(dashboard, app).then((view) => `${view?.health}: ${view?.verdict}`))
    .toMatch(new RegExp(`^${health}:`));
}

export async function findingsOf(dashboard: Dashboard, app: App): Promise<Finding[]> {
  return (await viewOf(dashboard, app))?.findings ?? [];
}

export async function timelineOf(dashboard: Dashboard, app: App): Promise<TimelineEvent[]> {
  return (await getJson<{ events: TimelineEvent[] }>(dashboard, apiPath(app, '/timeline'))).events;
}

/** The identities that Temporal itself lists. */
export async function listedPollers(lab: Lab, queue: string, type = 'workflow'): Promise<string[]> {
  const request = { namespace: 'default', taskQueue: { name: queue }, taskQueueType: type === 'workflow' ? 1 : 2 };
  const { pollers } = await lab.temporal.call((api) => api.describeTaskQueue(request));
  return pollers.map(({ identity }) => identity ?? '');
}
