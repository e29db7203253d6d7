import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import PQueue from 'p-queue';
import { assess } from '@/lib/assess';
import { compareText } from '@/lib/format/text';
import { MINUTE, SECOND } from '@/lib/format/time';
import { type DeploymentMoment, toSummary } from '@/lib/history/moments';
import { type DeploymentRef, parseRefKey, refKey } from '@/lib/observation/ref';
import { unseen } from '@/lib/observation/unseen';
import { summarise } from '@/lib/present/summary';
import { defaultSettings } from '@/lib/settings/settings';
import type { DeploymentSummary, Fleet } from '@/lib/views';
import { compareHealth } from '@/lib/views/health';
import { inChunks } from '../store/batches';
import { packBefore } from '../store/packing';
import { deploymentMomentSchema } from '../store/parse';
import { type HoldingRow, readHoldingRows, readHoldingTimes } from '../store/reads';
import type { Db } from '../store/schema';
import { entryAt } from '../store/series';

/** Verdicts get a turn after this many deployments. */
const AT_ONCE = 50;
/** Of JSON: room for one instant of 5,000 deployments in trouble. */
const KEPT_BYTES = 64 * 2 ** 20;
const KEPT_INSTANTS = 3;
const KEPT_MS = 2 * MINUTE;
/** What was seen this long ago has been stored, unless the database is away. */
const SETTLED_MS = MINUTE;
/** How long a reading is served before the database is asked whether its rows have changed. */
const TRUSTED_MS = { settled: 30 * SECOND, recent: SECOND };

/** A deployment's summary, and the stretch of a stored row that it stands for. */
interface Held {
  subject: string;
  summary: DeploymentSummary;
  bytes: number;
  rowAt: number;
  packed: number;
  from: number;
  until: number;
}

interface Reading {
  at: number;
  fleet: Fleet;
  held: Map<string, Held>;
  trustedUntil: number;
}

export interface Wanted {
  at: number;
  now: number;
  /** The deployments to read, and the moments of those that are not to be read. */
  parts(): { stored: DeploymentRef[]; overlaid: DeploymentMoment[] };
}

/** Left out, it would look as if the deployment had not existed. */
function unreadable(ref: DeploymentRef, at: number): DeploymentSummary {
  const { view } = assess(unseen(ref, 'loading'), null, defaultSettings, at);
  const blind = 'Its stored view is damaged';
  return { ...summarise(view), health: 'unknown', verdict: `${blind}.`, blind, findings: [] };
}

function holdsAt({ from, until }: Held, at: number): boolean {
  return from <= at && at < until;
}

function unpack(row: HoldingRow, at: number): Held {
  const { json = 'null', from = at, until = at } = entryAt(row, at) ?? {};
  const moment = deploymentMomentSchema.safeParse(JSON.parse(json)).data;
  const summary = moment ? toSummary(moment) : unreadable(parseRefKey(row.subject), at);
  return { subject: row.subject, summary, bytes: json.length, rowAt: row.at, packed: row.packed, from, until };
}

/** The fleet's summaries at past instants. Viewers of one instant share them, and a nearby one unpacks only what differs. */
export class FrozenFleets {
  /** One at a time, which bounds the memory and lets each use the one before. */
  private readonly queue = new PQueue({ concurrency: 1 });
  private readonly readings = new LRUCache<string, Reading, Wanted>({
    max: KEPT_INSTANTS,
    maxSize: KEPT_BYTES,
    sizeCalculation: ({ held }) => [...held.values()].reduce((sum, { bytes }) => sum + bytes, 1),
    ttl: KEPT_MS,
    ttlAutopurge: true,
    ignoreFetchAbort: true,
    fetchMethod: (_, last, { context }) => this.queue.add(() => this.read(context, last)),
  });

  constructor(private readonly db: Db) {}

  /** `key` holds all that the answer depends on, other than the stored rows. */
  async get(key: string, wanted: Wanted): Promise<Fleet> {
    const forceRefresh = performance.now() > (this.readings.peek(key)?.trustedUntil ?? Infinity);
    return (await this.readings.forceFetch(key, { context: wanted, forceRefresh })).fleet;
  }

  private async read({ at, now, parts }: Wanted, last: Reading | undefined): Promise<Reading> {
    const { stored, overlaid } = parts();
    const subjects = stored.map(refKey);
    const others = [...(last ? [last] : []), ...this.readings.values()];
    const held = await this.unchanged(others, at, now);
    const unknown = subjects.filter((subject) => !held.has(subject));
    for (const chunk of inChunks(unknown, AT_ONCE)) {
      const series = chunk.map((subject) => ({ subject, build: '' }));
      for (const row of await readHoldingRows(this.db, series, at)) {
        const known = others
          .map((reading) => reading.held.get(row.subject))
          .find((each) => each?.rowAt === row.at && each.packed === row.packed && holdsAt(each, at));
        held.set(row.subject, known ?? unpack(row, at));
      }
      await setImmediate();
    }
    const deployments = [
      ...subjects.flatMap((subject) => held.get(subject) ?? []),
      ...overlaid.map((moment) => ({ subject: refKey(moment), summary: toSummary(moment) })),
    ]
      .sort((a, b) => compareHealth(a.summary.health, b.summary.health) || compareText(a.subject, b.subject))
      .map(({ summary }) => summary);
    const before = last?.fleet.deployments;
    const isSame = before?.length === deployments.length && deployments.every((each, index) => each === before[index]);
    return {
      at,
      fleet: last && isSame ? last.fleet : { deployments },
      held,
      trustedUntil: performance.now() + TRUSTED_MS[now - at > SETTLED_MS ? 'settled' : 'recent'],
    };
  }

  /**
   * What other readings hold that is also true of this instant, as far as the index alone can tell. It can for the last
   * day: before that, a row may have been packed with the ones that followed it.
   */
  private async unchanged(others: Reading[], at: number, now: number): Promise<Map<string, Held>> {
    const held = new Map<string, Held>();
    const usable = others.filter((reading) => Math.min(reading.at, at) > packBefore(now));
    for (const { subject, rowAt } of usable.length > 0 ? await readHoldingTimes(this.db, at) : []) {
      for (const reading of usable) {
        const known = reading.held.get(subject);
        if (known?.rowAt === rowAt && holdsAt(known, at)) held.set(subject, known);
      }
    }
    return held;
  }
}
