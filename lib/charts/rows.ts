import { compareText } from '../format/text';
import { type QueueRef, queueKey } from '../observation';
import type { Sample, Samples, TaskQueueView } from '../views';
import { compareHealth, needsAttention } from '../views/health';

export type Metric = Exclude<keyof Sample | keyof Sample['queues'][number], 'at' | 'queues' | keyof QueueRef>;

interface Queue extends QueueRef {
  key: string;
}

/** A value for each version, in the order of the samples. Null is a gap. */
export interface ChartRow {
  at: number;
  values: (number | null)[];
}

/** Each queue and type once, by name, workflow tasks first. */
export function sampledQueues({ versions }: Pick<Samples, 'versions'>): Queue[] {
  const all = versions.flatMap(({ samples }) => samples.flatMap(({ queues }) => queues));
  const distinct = new Map(all.map(({ name, type }) => [queueKey({ name, type }), { name, type }]));
  return [...distinct]
    .map(([key, queue]) => ({ key, ...queue }))
    .sort((a, b) => compareText(a.name, b.name) || compareText(b.type, a.type));
}

/** The keys of the queues in trouble: the worst first, and among those the one where most tasks wait. */
export function troubledQueues(queues: TaskQueueView[]): string[] {
  return queues
    .filter(({ health }) => needsAttention(health))
    .sort((a, b) => compareHealth(a.health, b.health) || (b.backlog?.count ?? 0) - (a.backlog?.count ?? 0))
    .map(queueKey);
}

function read(sample: Sample, metric: Metric, queue: string | undefined): number | null {
  if (metric === 'readyReplicas' || metric === 'trafficPercentage' || metric === 'failingPercentage')
    return sample[metric] ?? null;
  return sample.queues.find((each) => queueKey(each) === queue)?.[metric] ?? null;
}

/** Rows for step lines. None when nothing was measured. */
export function chartRows({ versions, to }: Samples, metric: Metric, queue: string | undefined): ChartRow[] {
  const changes = versions
    .flatMap(({ samples }, place) =>
      samples.map((sample) => ({ at: Date.parse(sample.at), place, value: read(sample, metric, queue) })),
    )
    .sort((a, b) => a.at - b.at);
  const rows: ChartRow[] = [];
  let values: ChartRow['values'] = versions.map(() => null);
  for (const { at, place, value } of changes) {
    if (values[place] === value) continue;
    // A line ends at its last point, so it needs one where the gap begins.
    if (value === null) rows.push({ at, values });
    values = values.with(place, value);
    rows.push({ at, values });
  }
  return rows.length > 0 ? [...rows, { at: Date.parse(to), values }] : [];
}
