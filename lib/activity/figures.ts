import type { TimedMeasures } from '../history/samples';
import { refKey } from '../observation/ref';
import { isAboutWork } from '../views/failing-work';
import type { Incident } from './incidents';

/** A version that an incident hit. */
export interface Hit {
  subject: string;
  build: string;
  /** Null when a finding is about all of them. */
  queues: string[] | null;
  /** Its failed runs are the incident, and so count even where they came before the finding. */
  failsWork: boolean;
}

export function hitsOf(incident: Incident): Hit[] {
  const hits = new Map<string, Hit>();
  for (const { finding } of incident) {
    const { cluster, namespace, name, buildId: build, taskQueue } = finding;
    if (namespace === undefined || name === undefined || build === undefined) continue;
    const subject = refKey({ cluster, namespace, name });
    const { queues = [], failsWork = false } = hits.get(`${subject} ${build}`) ?? {};
    hits.set(`${subject} ${build}`, {
      subject,
      build,
      queues: queues && taskQueue !== undefined ? [...queues, taskQueue] : null,
      failsWork: failsWork || isAboutWork(finding),
    });
  }
  return [...hits.values()];
}

/** Null stands for "not measured", in both. */
export function highest(values: (number | null)[]): number | null {
  return values.reduce((most, value) => (value === null ? most : Math.max(most ?? 0, value)), null);
}

export function total(values: (number | null)[]): number | null {
  return values.reduce((sum, value) => (value === null ? sum : (sum ?? 0) + value), null);
}

/** The most tasks that waited at one time, over all the versions. Each sample holds until the next. */
export function peakBacklog(series: { hit: Hit; samples: TimedMeasures[] }[]): number | null {
  const changes = series.flatMap(({ hit, samples }) => {
    const counts = samples.map(({ measures }) =>
      total(
        measures.queues.flatMap(({ name, backlogCount }) => (hit.queues?.includes(name) === false ? [] : backlogCount)),
      ),
    );
    return samples.map(({ at }, index) => {
      const count = counts[index] ?? null;
      return { at, isMeasured: count !== null, by: (count ?? 0) - (counts[index - 1] ?? 0) };
    });
  });
  let waiting = 0;
  let peak = 0;
  for (const { by } of changes.sort((a, b) => a.at - b.at || a.by - b.by)) {
    waiting += by;
    peak = Math.max(peak, waiting);
  }
  return changes.some(({ isMeasured }) => isMeasured) ? peak : null;
}
