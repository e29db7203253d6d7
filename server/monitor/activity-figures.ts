import { LRUCache } from 'lru-cache';
import { type Span, spanOf } from '@/lib/activity/entry';
import { type Hit, highest, hitsOf, peakBacklog, total } from '@/lib/activity/figures';
import type { Incident } from '@/lib/activity/incidents';
import { HOUR, MINUTE, SECOND } from '@/lib/format/time';
import type { ActivityEntry } from '@/lib/views';
import { troubledRuns } from '@/lib/views/failing-work';
import { readEntries } from '../store/activity-reads';
import { readSamples } from '../store/reads';
import type { Db } from '../store/schema';

/** Of an incident that lasts. Samples come no faster. */
const FRESH_MS = 5 * SECOND;

/** What has been read of an incident, so that a long one is read only once. */
interface Peaks {
  untilAt: number;
  backlog: number | null;
  /** For each version that it hit: its failed runs when it began, and at most. */
  runs: { first: number | null; most: number | null }[];
}

interface Wanted extends Span {
  hits: Hit[];
  now: number;
}

async function readRuns(db: Db, { subject, build }: Hit, from: number, to: number): Promise<(number | null)[]> {
  const counts: (number | null)[] = [];
  for await (const { json } of readEntries(db, { table: 'moments', subject, build }, from, to)) {
    const workflows = JSON.parse(json).work?.workflows;
    counts.push(workflows ? troubledRuns(workflows) : null);
  }
  return counts;
}

async function readPeaks(db: Db, { hits, startAt, endAt, now }: Wanted, known: Peaks | undefined): Promise<Peaks> {
  const [from, to] = [known?.untilAt ?? startAt, endAt ?? now];
  const series = await Promise.all(
    hits.map(async (hit) => ({ hit, samples: await readSamples(db, hit.subject, hit.build, from, to) })),
  );
  const runs = await Promise.all(
    series.map(async ({ hit, samples }, index) => {
      // Views cost far more to read than the samples that tell whether any workflow was counted.
      const isCounted = samples.some(({ measures }) => typeof measures.failingPercentage === 'number');
      const counts = isCounted ? await readRuns(db, hit, from, to) : [];
      const { first = null, most = null } = known?.runs[index] ?? {};
      return { first: first ?? counts.find((count) => count !== null) ?? null, most: highest([most, ...counts]) };
    }),
  );
  // A sample is stored a little after its time.
  return {
    untilAt: Math.max(startAt, to - MINUTE),
    backlog: highest([known?.backlog ?? null, peakBacklog(series)]),
    runs,
  };
}

/** Reads an incident's peak backlog and failed runs, only when a page shows it. */
export class FigureReader {
  private readonly peaks: LRUCache<string, Peaks, Wanted>;

  constructor(db: Db) {
    this.peaks = new LRUCache({
      max: 5000,
      ttl: FRESH_MS,
      ignoreFetchAbort: true,
      fetchMethod: (_, known, { context, options }) => {
        if (context.endAt !== null) options.ttl = HOUR;
        return readPeaks(db, context, known);
      },
    });
  }

  async fill(entry: ActivityEntry, incident: Incident, now: number): Promise<ActivityEntry> {
    const wanted = { ...spanOf(entry), hits: hitsOf(incident) };
    const { backlog, runs } = await this.peaks.forceFetch(JSON.stringify(wanted), { context: { ...wanted, now } });
    const failed = runs.map(({ first, most }, index) =>
      most === null || wanted.hits[index]?.failsWork ? most : most - (first ?? 0),
    );
    return { ...entry, peakBacklog: backlog, failedRuns: total(failed) };
  }
}
