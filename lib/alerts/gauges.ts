import { SECOND } from '../format/time';
import type { DeploymentView, Finding, SourceView, StatusView, TaskQueueView, WebhookView, Work } from '../views';
import { isRetired } from '../views/health';

type Labels = Record<string, string>;

export interface Gauge {
  name: string;
  help: string;
  series: { labels: Labels; value: number }[];
}

/** Things that are measured, each with its labels. */
type Rows<T> = [Labels, T][];

function seriesKey(labels: Labels): string {
  return Object.values(labels).join('\0');
}

/** A null value is not measured, and gives no series. Rows with equal labels give one, by `merge`. */
function gauge<T>(
  name: string,
  help: string,
  rows: Rows<T>,
  measure: (item: T) => number | boolean | null,
  merge: (a: number, b: number) => number = Math.max,
): Gauge {
  const series = new Map<string, Gauge['series'][number]>();
  for (const [labels, item] of rows) {
    const measured = measure(item);
    if (measured === null) continue;
    const key = seriesKey(labels);
    const other = series.get(key);
    series.set(key, { labels, value: other ? merge(other.value, Number(measured)) : Number(measured) });
  }
  return { name: `rollcall_${name}`, help, series: [...series.values()] };
}

function seconds(time: string): number {
  return Date.parse(time) / SECOND;
}

/** One row for each series of `rollcall_finding`, so that a join of the two is one to one. */
function withOwnerAndCause(rows: Rows<Finding>): Rows<Finding> {
  const bySeries = new Map<string, Rows<Finding>[number]>();
  for (const [labels, finding] of rows) {
    const key = seriesKey(labels);
    if (bySeries.get(key)?.[0].cause) continue;
    bySeries.set(key, [{ ...labels, owner: finding.owner ?? '', cause: finding.explainedBy[0] ?? '' }, finding]);
  }
  return [...bySeries.values()];
}

function findingGauges(findings: Finding[]): Gauge[] {
  // An empty label is written out, so that Prometheus does not fill `namespace` with Rollcall's own.
  const rows: Rows<Finding> = findings.map((finding) => {
    const { rule, severity, cluster, namespace = '', name = '', buildId = '', taskQueue = '' } = finding;
    return [{ rule, severity, cluster, namespace, name, build_id: buildId, task_queue: taskQueue }, finding];
  });
  return [
    gauge('finding', '1 while a finding is open, also when it can no longer be checked.', rows, () => 1),
    gauge('finding_stale', '1 when an open finding can no longer be checked.', rows, ({ stale }) => stale, Math.min),
    gauge(
      'finding_info',
      '1, with the owner of an open finding and the rule of its cause as labels.',
      withOwnerAndCause(rows),
      () => 1,
    ),
  ];
}

function failureRatios({ workflows, workflowTasks, activities }: Work): Record<string, number | null> {
  const ratio = (failed: number, all: number): number | null => (all > 0 ? failed / all : null);
  return {
    workflows: workflows && ratio(workflows.failed, workflows.completed + workflows.failed),
    workflow_tasks: workflowTasks && ratio(workflowTasks.failed, workflowTasks.processed),
    activities: activities && ratio(activities.failed, activities.processed),
  };
}

function deploymentGauges(deployments: DeploymentView[], now: number): Gauge[] {
  const rows: Rows<DeploymentView> = deployments.map((view) => [
    { cluster: view.cluster, namespace: view.namespace, name: view.name },
    view,
  ]);
  const queues: Rows<TaskQueueView> = rows.flatMap(([labels, { versions }]) =>
    versions.flatMap(({ buildId, taskQueues }) =>
      taskQueues
        .filter(({ state }) => state !== 'retired')
        .map((queue): [Labels, TaskQueueView] => [
          { ...labels, build_id: buildId, task_queue: queue.name, task_type: queue.type },
          queue,
        ]),
    ),
  );
  // The counts of attempts are remembered, and would outlast the sight of their workers.
  const ratios: Rows<number | null> = rows.flatMap(([labels, { versions, blind }]) =>
    versions.flatMap(({ buildId, phase, work }) =>
      Object.entries(work && !blind && !isRetired(phase) ? failureRatios(work) : {}).map(
        ([kind, ratio]): [Labels, number | null] => [{ ...labels, build_id: buildId, kind }, ratio],
      ),
    ),
  );
  const byCluster = <T>(all: Rows<T>): Rows<T> => all.map(([{ cluster = '' }, item]) => [{ cluster }, item]);
  const age = (time: string | null): number | null => (time ? Math.max(0, now - Date.parse(time)) / SECOND : null);
  return [
    gauge(
      'deployment_health',
      "1, with the deployment's health as a label.",
      rows.map(([labels, view]) => [{ ...labels, health: view.health }, view]),
      () => 1,
    ),
    gauge(
      'deployment_info',
      "1, with the deployment's owner as a label.",
      rows.map(([labels, view]) => [{ ...labels, owner: view.owner ?? '' }, view]),
      () => 1,
    ),
    gauge('deployment_blind', '1 when a source that its verdict needs cannot be read.', rows, (view) => !!view.blind),
    gauge('live_pollers', 'Live pollers of a version on a task queue.', queues, (queue) => queue.livePollers),
    gauge('backlog_tasks', 'Tasks that wait for a version.', queues, ({ backlog }) => backlog?.count ?? null),
    gauge('backlog_age_seconds', 'Age of the oldest such task.', queues, ({ backlog }) => backlog?.ageSeconds ?? null),
    gauge(
      'failure_ratio',
      "The share of a version's closed workflows, workflow tasks or activity attempts that failed.",
      ratios,
      (ratio) => ratio,
    ),
    gauge('reading_lag_seconds', 'Age of the oldest task queue reading in use.', byCluster(queues), (queue) =>
      age(queue.readAt),
    ),
    gauge('verdict_lag_seconds', 'Age of the oldest verdict.', byCluster(rows), (view) => age(view.assessedAt)),
  ];
}

function sourceGauges({ sources, listing, historyProblem }: StatusView): Gauge[] {
  // One Temporal namespace is a source for each credential that reads it.
  const rows: Rows<SourceView> = sources
    .filter(({ state }) => state !== 'absent')
    .map((source) => [
      { cluster: source.cluster, system: source.system, source: source.name, optional: String(source.optional) },
      source,
    ]);
  const once: Rows<null> = [[{}, null]];
  return [
    gauge('source_up', '1 when a source can be read, else 0.', rows, ({ state }) => state === 'up', Math.min),
    gauge(
      'source_last_success_timestamp_seconds',
      'When a source last answered.',
      rows,
      ({ lastGoodAt }) => (lastGoodAt ? seconds(lastGoodAt) : null),
      Math.min,
    ),
    gauge(
      'source_calls_per_second',
      "Rollcall's own calls to a Temporal namespace.",
      rows,
      (source) => source.callsPerSecond,
    ),
    gauge('source_stretch_ratio', 'Above 1 when the call budget stretches the poll interval.', rows, (s) => s.stretch),
    gauge('listing_complete', '1 when the WorkerDeployments of every cluster are listed.', once, () =>
      ['synced', 'absent'].includes(listing),
    ),
    gauge('history_up', '1 while history is being kept.', once, () => historyProblem === null),
  ];
}

function webhookGauges({ webhooks = [] }: StatusView): Gauge[] {
  const rows: Rows<WebhookView> = webhooks.map((each) => [{ cluster: each.cluster, webhook: `${each.entry}` }, each]);
  return [
    gauge('webhook_failing', '1 from a failed try until a message gets through.', rows, ({ failure }) => !!failure),
    gauge('webhook_waiting_messages', "Messages in a webhook's queue.", rows, ({ waiting }) => waiting),
    gauge('webhook_dropped_messages', 'Messages given up since the webhook was added.', rows, (each) => each.dropped),
    gauge('webhook_last_success_timestamp_seconds', 'When a webhook last took a message.', rows, ({ lastSentAt }) =>
      lastSentAt ? seconds(lastSentAt) : null,
    ),
  ];
}

/** All that `/metrics` says about what we watch. */
export function gauges({ status, deployments }: { status: StatusView; deployments: DeploymentView[] }): Gauge[] {
  return [
    ...findingGauges([...status.findings, ...deployments.flatMap(({ findings }) => findings)]),
    ...deploymentGauges(deployments, Date.parse(status.now)),
    ...sourceGauges(status),
    ...webhookGauges(status),
  ];
}
