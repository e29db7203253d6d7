import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { HISTORY_PROBLEM } from '@/lib/access/status';
import { type ActivityRecords, type Item, type Listing, listActivity } from '@/lib/activity/listing';
import { cutPage } from '@/lib/activity/page';
import { withComparison } from '@/lib/activity/rollouts';
import { type Scope, wholeScope } from '@/lib/api/scope';
import { HOUR, MINUTE, SECOND } from '@/lib/format/time';
import { parseRefKey, refKey } from '@/lib/observation/ref';
import type { ActivityEntry, ActivityPage, ActivityQuery } from '@/lib/views';
import { inChunks } from '../store/batches';
import { FigureReader } from './activity-figures';
import { FindingReader } from './activity-findings';
import { readRecords } from './activity-records';
import type { Archive } from './archive';
import type { ViewCache } from './view-cache';

/** A reading is kept for this many times what it took, so that viewers of a stretch get a small share of the time. */
const KEPT_FACTOR = 20;
/** Of JSON. A record has about as much, and to measure thousands would hold up verdicts. */
const KEPT_BYTES = 8 * 2 ** 20;
const RECORD_BYTES = 1024;
const FIGURES_AT_ONCE = 10;

interface Stretch {
  from: number;
  to: number;
  now: number;
}

interface Shared {
  records: ActivityRecords;
  /** By scope and filter. */
  listings: LRUCache<string, Listing>;
  /** The rollouts that a page has shown, with their comparisons. */
  compared: Map<ActivityEntry, ActivityEntry>;
}

/** Answers every viewer of about the same stretch from one reading of the history. */
export class ActivityReader {
  private readonly findings: FindingReader;
  private readonly figures: FigureReader;
  private readonly stretches = new LRUCache<string, Shared, Stretch>({
    max: 8,
    maxSize: KEPT_BYTES,
    // One that is larger than that is still shared, alone.
    sizeCalculation: ({ records: { rollouts, findings } }) =>
      Math.min(KEPT_BYTES, (1 + rollouts.length + findings.length) * RECORD_BYTES),
    ttl: SECOND,
    ttlAutopurge: true,
    ignoreFetchAbort: true,
    fetchMethod: async (_, __, { context, options }) => {
      const startedAt = performance.now();
      const records = await this.read(context);
      options.ttl = Math.ceil(Math.min(30 * SECOND, Math.max(SECOND, KEPT_FACTOR * (performance.now() - startedAt))));
      return { records, listings: new LRUCache({ max: 50 }), compared: new Map() };
    },
  });

  constructor(
    private readonly archive: Archive,
    private readonly views: ViewCache,
    private readonly clusters: () => string[],
  ) {
    this.findings = new FindingReader(archive.db);
    this.figures = new FigureReader(archive.db);
  }

  async page(query: ActivityQuery, scope: Scope = wholeScope()): Promise<ActivityPage> {
    const status = this.views.status();
    const now = Date.parse(status.now);
    const from = Math.max(query.from, this.archive.cutoff());
    // Whole hours are the same for viewers whose clocks move. One more holds what shared a card with the first finding.
    const stretch = { from: (Math.floor(from / HOUR) - 1) * HOUR, to: (Math.floor(query.to / HOUR) + 2) * HOUR };
    // The clock of a recording, or of a machine that slept, jumps.
    const key = `${stretch.from} ${stretch.to} ${Math.floor(now / MINUTE)}`;
    const { records, listings, compared } = await this.stretches.forceFetch(key, { context: { ...stretch, now } });
    const viewers = JSON.stringify([scope.patterns, query.namespace, query.owner]);
    const listing = listings.get(viewers) ?? listActivity(records, query, scope);
    listings.set(viewers, listing);
    const { items, ...page } = cutPage(listing, query, this.archive.cutoff());
    const entries: ActivityEntry[] = [];
    for (const chunk of inChunks(items, FIGURES_AT_ONCE)) {
      const filled = chunk.map((item) =>
        item.incident ? this.figures.fill(item.entry, item.incident, now) : this.compare(item, compared),
      );
      entries.push(...(await Promise.all(filled)));
      await setImmediate();
    }
    const foreign = this.clusters().find((cluster) => scope.seesPartOf(cluster) && !this.archive.holds(cluster));
    const damaged = [...records.damaged]
      .map(parseRefKey)
      .find(({ cluster, namespace }) => scope.sees(cluster, namespace));
    const problem =
      status.historyProblem ??
      (foreign && `The stored history of ${foreign} is another cluster's`) ??
      (damaged && `A stored event of ${refKey(damaged)} is damaged`) ??
      null;
    return { ...page, entries, incomplete: problem && (scope.seesEverything ? problem : HISTORY_PROBLEM) };
  }

  /** Only for a page, since an older build's comparison must be unpacked from its shelf. */
  private compare({ entry, tries }: Item, compared: Shared['compared']): ActivityEntry {
    const { cluster, namespace, name, buildId } = entry;
    if (!tries || namespace === null || name === null || buildId === null) return entry;
    const whole =
      compared.get(entry) ?? withComparison(entry, tries, this.views.comparison({ cluster, namespace, name }, buildId));
    compared.set(entry, whole);
    return whole;
  }

  private read(stretch: Stretch): Promise<ActivityRecords> {
    const { archive, findings, views } = this;
    const clusters = this.clusters().filter((cluster) => archive.holds(cluster));
    const listed = clusters.flatMap((cluster) => views.listed(cluster));
    return readRecords({
      ...stretch,
      archive,
      findings,
      clusters,
      views: listed,
      platformFindings: views.status().findings,
    });
  }
}
