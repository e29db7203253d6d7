import { SECOND } from '@/lib/format/time';
import type { StrandedReading, TemporalFacts, UnpinnedReading } from '@/lib/observation';
import { unpinnedRuns } from '@/lib/work/queries';
import type { Demand, Share } from './budget';
import type { Call } from './client';
import type { Feature } from './features';
import type { PacedPlan } from './paced-plan';
import { type OnResult, RefresherSet } from './refresher-set';
import { repeatsReading } from './repeats';
import { DEPLOYMENTS_PER_QUESTION, readPinnedBuilds, readStranded } from './stranded-reads';
import { countRuns } from './visibility-reads';

/** Of the questions to a whole namespace: the poll intervals between two, and how long their calls let others go first. */
export const survey = { intervals: 2, slackMs: 5 * SECOND };

interface LeftoverReadingsOptions {
  call(slackMs: number, feature: Feature): Call;
  intervalMs(share: Share, intervals: number): number;
  onResult: OnResult;
}

/** Asks the whole namespace for runs that are pinned to retired builds, and looks closer only where work is left behind. */
export class LeftoverReadings {
  private readonly pinnedBuilds: RefresherSet<Map<string, string[]>>;
  private readonly stranded: RefresherSet<StrandedReading>;
  private readonly unpinned: RefresherSet<UnpinnedReading>;
  /** By deployment, the builds that the question leaves out. */
  private readonly known = new Map<string, string[]>();
  /** Rises with each deployment that the last question did not cover. */
  private arrivals = 0;

  constructor({ call, intervalMs, onResult }: LeftoverReadingsOptions) {
    const calls = {
      visibility: call(survey.slackMs, 'pinned workflows'),
      describe: call(survey.slackMs, 'open runs'),
    };
    const usual = { pace: 'normal', serving: false } as const;
    const closely = { intervalMs: () => intervalMs('leftovers', 1), repeats: repeatsReading };

    this.pinnedBuilds = new RefresherSet<Map<string, string[]>>(
      {
        what: 'workflows on retired builds',
        intervalMs: () => intervalMs('leftovers', survey.intervals),
        wanted: ({ leftovers }) => {
          const read = (): Promise<Map<string, string[]>> => readPinnedBuilds(calls.visibility, new Map(this.known));
          return leftovers ? [{ key: 'namespace', trigger: String(this.arrivals), read, ...usual }] : [];
        },
        repeats: (before, after, _, name) => before.get(name)?.join() === after.get(name)?.join(),
      },
      onResult,
    );

    this.stranded = new RefresherSet<StrandedReading>(
      {
        ...closely,
        what: 'stranded workflows',
        wanted: ({ leftovers }, deployment) =>
          (leftovers?.stranded ?? []).map(({ buildId, queues }) => ({
            ...usual,
            key: `${deployment}:${buildId}`,
            read: ({ previous }) => readStranded(calls, { deployment, buildId }, queues, previous),
          })),
      },
      onResult,
    );

    this.unpinned = new RefresherSet<UnpinnedReading>(
      {
        ...closely,
        what: 'workflows on a dropped queue',
        wanted: ({ leftovers }) =>
          (leftovers?.unpinned ?? []).map((taskQueue) => ({
            ...usual,
            key: taskQueue,
            read: async () => {
              const readAt = Date.now();
              return { readAt, taskQueue, count: await countRuns(calls.visibility, unpinnedRuns(taskQueue, readAt)) };
            },
          })),
      },
      onResult,
    );
  }

  follow(name: string, plan: PacedPlan | null): void {
    const { leftovers } = plan ?? {};
    if (leftovers && !this.known.has(name)) this.arrivals++;
    if (leftovers) this.known.set(name, leftovers.knownBuilds);
    else this.known.delete(name);
    for (const set of [this.pinnedBuilds, this.stranded, this.unpinned]) set.follow(name, plan);
  }

  facts(name: string, plan: PacedPlan | undefined): Pick<TemporalFacts, 'leftovers'> {
    const [asked] = this.pinnedBuilds.of(name);
    const pinnedBuilds = asked?.problem || plan?.isIdle ? null : asked?.value?.get(name);
    return {
      leftovers: {
        intervalMs: this.stranded.kind.intervalMs(),
        ...(pinnedBuilds !== undefined && { pinnedBuilds }),
        stranded: this.stranded.valuesOf(name),
        unpinned: this.unpinned.valuesOf(name),
      },
    };
  }

  demand(): Demand {
    const questions = Math.ceil(this.known.size / DEPLOYMENTS_PER_QUESTION);
    return { leftovers: questions + 2 * this.stranded.size + this.unpinned.size };
  }
}
