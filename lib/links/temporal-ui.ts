import { encode } from './templates';

interface TemporalSite {
  namespace: string;
  uiUrl: string | null;
}

function page(site: TemporalSite | null, ...segments: string[]): string | null {
  return site?.uiUrl ? [site.uiUrl, 'namespaces', ...[site.namespace, ...segments].map(encode)].join('/') : null;
}

export function runUrl(site: TemporalSite | null, run: { workflowId: string; runId: string }): string | null {
  return run.runId ? page(site, 'workflows', run.workflowId, run.runId, 'history') : null;
}

export function taskQueueUrl(site: TemporalSite | null, name: string): string | null {
  return page(site, 'task-queues', name);
}

export function workerDeploymentUrl(site: TemporalSite | null, name: string): string | null {
  return page(site, 'worker-deployments', name);
}

export function searchUrl(site: TemporalSite | null, query: string): string | null {
  const base = page(site, 'workflows');
  return base && `${base}?query=${encode(query)}`;
}

/** The server's own drainage query. The separator is a colon: with the API's dot it counts 0, without an error. */
export function pinnedQuery(deploymentName: string, buildId: string): string {
  const version = `${deploymentName}:${buildId}`.replace(/['\\]/g, '\\$&');
  return `TemporalWorkerDeploymentVersion='${version}' AND TemporalWorkflowVersioningBehavior='Pinned' AND ExecutionStatus='Running'`;
}

/** For a namespace's own endpoint, and for the regional ones that API keys use. */
export function cloudUiUrl(hostPort: string): string | null {
  return /\.(tmprl\.cloud|api\.temporal\.io)\.?(:\d+)?$/i.test(hostPort) ? 'https://cloud.temporal.io' : null;
}
