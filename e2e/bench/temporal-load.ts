import { sum } from './figures';

export interface CallCount {
  namespace: string;
  operation: string;
  count: number;
}

/** A Temporal server that says how many calls it has had so far. */
export interface CallCounter {
  countCalls(): Promise<CallCount[]>;
}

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
  /** The first of those rates. */
  deploymentReads: number;
  /** Over all namespaces and buckets. */
  perSecond: number;
}

/** Every caller counts, so `during` must read nothing from Temporal itself. */
export async function measureLoad(temporal: CallCounter, during: () => Promise<unknown>): Promise<Load> {
  const startedAt = Date.now();
  const before = await temporal.countCalls();
  await during();
  const after = await temporal.countCalls();
  const seconds = (Date.now() - startedAt) / 1000;
  const namespaces = [...new Set(after.map(({ namespace }) => namespace))];
  const rates = buckets.map(({ operations }) =>
    namespaces.map((name) => {
      const total = (calls: CallCount[]): number =>
        sum(
          calls.flatMap(({ namespace, operation, count }) =>
            namespace === name && operations.test(operation) ? count : [],
          ),
        );
      return (total(after) - total(before)) / seconds;
    }),
  );
  const perSecond = sum(rates.flat());
  if (!(perSecond > 0)) throw new Error("Temporal has had no call of the dashboard's");
  const busiest = buckets.map((bucket, index) => ({ ...bucket, rate: Math.max(...(rates[index] ?? [])) }));
  return {
    text: busiest.map(({ name, rate }) => `${rate.toFixed(1)} ${name}`).join(', '),
    // A second that has only begun may already have had all its calls.
    withinBudget: busiest.every(({ rate, budget }) => Math.round(rate * seconds) <= budget * Math.ceil(seconds)),
    deploymentReads: busiest[0]?.rate ?? 0,
    perSecond,
  };
}
