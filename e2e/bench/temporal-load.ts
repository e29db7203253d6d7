import { sum } from './figures';
import { type Servers, temporalNamespaces } from './servers';

/** Calls a second, per Temporal namespace, that the dashboard promises not to pass. */
const buckets = [
  { name: 'deployment reads', budget: 5, operations: /^DescribeWorkerDeployment(Version)?$/ },
  {
    name: 'visibility',
    budget: 2,
    operations: /^((List|Count)(Workers|WorkflowExecutions|WorkerDeployments)|DescribeWorker)$/,
  },
  {
    name: 'other',
    budget: 30,
    operations:
      /^(Describe(TaskQueue|WorkflowExecution|Namespace)|ListTaskQueuePartitions|GetSystemInfo|GetWorkflowExecutionHistoryReverse)$/,
  },
];

export const budgetText = `at most ${buckets.map(({ budget }) => budget).join(', ')} a second`;

export interface Load {
  /** The busiest namespace's rate, by bucket. */
  text: string;
  withinBudget: boolean;
  /** Over all namespaces and buckets. */
  perSecond: number;
}

/** Calls so far, by bucket and then namespace. */
async function readCounts({ temporalMetricsUrl }: Servers): Promise<number[][]> {
  const lines = (await (await fetch(temporalMetricsUrl)).text()).match(/^service_requests(_total)?\{.*$/gm) ?? [];
  const frontend = lines.filter((line) => line.includes('service_name="frontend"'));
  return buckets.map(({ operations }) =>
    temporalNamespaces.map((namespace) =>
      sum(
        frontend
          .filter((line) => line.includes(`namespace="${namespace}"`))
          .filter((line) => operations.test(line.match(/operation="(\w+)"/)?.[1] ?? ''))
          .map((line) => Number(line.split(' ').at(-1))),
      ),
    ),
  );
}

/** By Temporal's own metrics, which cannot tell callers apart: `during` must read nothing from Temporal itself. */
export async function measureLoad(servers: Servers, during: () => Promise<unknown>): Promise<Load> {
  const startedAt = Date.now();
  const before = await readCounts(servers);
  await during();
  const after = await readCounts(servers);
  const seconds = (Date.now() - startedAt) / 1000;
  const rates = after.map((counts, bucket) =>
    counts.map((count, namespace) => (count - (before[bucket]?.[namespace] ?? 0)) / seconds),
  );
  const perSecond = sum(rates.flat());
  if (!(perSecond > 0)) throw new Error("Temporal's metrics show no call of the dashboard's");
  const busiest = buckets.map((bucket, index) => ({ ...bucket, rate: Math.max(...(rates[index] ?? [])) }));
  return {
    text: busiest.map(({ name, rate }) => `${rate.toFixed(1)} ${name}`).join(', '),
    // A second that has only begun may already have had all its calls.
    withinBudget: busiest.every(({ rate, budget }) => Math.round(rate * seconds) <= budget * Math.ceil(seconds)),
    perSecond,
  };
}
