import { isDeepStrictEqual } from 'node:util';
import type { Pace } from '@/lib/assess/plan';
import { SECOND } from '@/lib/format/time';
import type { QueueReading, RoutingReading, VersionRef } from '@/lib/observation';
import type { Budget, Demand } from './budget';
import type { Call } from './client';
import { absentRouting, type ListedRouting, type Listing, readRouting } from './deployment-reads';
import type { Feature } from './features';
import type { PacedPlan } from './paced-plan';
import type { Refresher, Want } from './refresher';
import { type OnResult, RefresherSet } from './refresher-set';
import { repeatsRouting } from './repeats';
import type { RoutingList } from './routing-list';

/**
 * The change that hurries us also starts a pass of the controller. While Temporal is busy with a deployment it takes one
 * read of it and refuses a second, and a controller that is refused waits for 30 s.
 */
const GIVE_WAY_MS = 1000;
/** Leaves time to renew a reading before it is too old for green. Cheaper calls only confirm it: the list can lag. */
const AT_REST_MS = 140 * SECOND;

interface RoutingReadingsOptions {
  call(want: Want, feature: Feature): Call;
  budget(): Budget;
  pollIntervalMs: number;
  list: RoutingList;
  onResult: OnResult;
}

function isListedAs(reading: RoutingReading, listed: ListedRouting | undefined): boolean {
  if (!listed || !reading.exists) return !listed && !reading.exists;
  const { latest, ...routes } = listed;
  return (
    Object.entries(routes).every(([field, value]) => reading[field as keyof typeof routes] === value) &&
    (latest === null || reading.versions.some(({ buildId }) => buildId === latest))
  );
}

/** Describes each deployment, and uses what queues and the namespace's list show to do so less often. */
export class RoutingReadings {
  readonly set: RefresherSet<RoutingReading>;

  constructor(private readonly options: RoutingReadingsOptions) {
    const { call, budget, pollIntervalMs, onResult } = options;
    this.set = new RefresherSet<RoutingReading>(
      {
        what: 'routing',
        intervalMs: () => Math.max(pollIntervalMs, budget().roundMs('deployment')),
        restMs: () => Math.max(AT_REST_MS, pollIntervalMs, budget().roundMs('restingRouting')),
        idleRoundMs: () => budget().roundMs('idleRouting'),
        wanted: (plan, name) => [
          {
            key: name,
            pace: this.paceOf(name, plan),
            serving: plan.queues.length === 0 || plan.queues.some(({ serving }) => serving),
            read: ({ want }) => {
              // At rest it is read just in time, so it cannot wait as other rare readings do.
              const timely: Want = want.pace === 'rare' ? { ...want, pace: 'normal' } : want;
              return readRouting(call(timely, 'worker deployments'), name);
            },
          },
        ],
        repeats: repeatsRouting,
      },
      onResult,
    );
  }

  hurry(name: string): void {
    for (const refresher of this.set.of(name)) refresher.hurry(GIVE_WAY_MS);
  }

  /** Says whether this gave the deployment its first reading. */
  compareWithList(name: string, { readAt, routings }: Listing, before: Listing | null): boolean {
    const [refresher] = this.set.of(name);
    if (!refresher || refresher.hasFailed) return false;
    const known = refresher.value;
    const listed = routings.get(name);
    if (refresher.pace === 'idle' && !listed && readAt > (known?.readAt ?? 0)) {
      refresher.value = absentRouting(readAt);
      return known === null;
    }
    if (!known) return false;
    if (isListedAs(known, listed)) this.confirm(refresher, readAt);
    // A list that lags goes on differing, and is no news the second time.
    else if (!before || !isDeepStrictEqual(before.routings.get(name), listed)) this.noteChange(refresher);
    return false;
  }

  /** A queue shows a change of routing at no cost, and the rationed read of its deployment need only confirm it. */
  compareWithQueue(before: QueueReading | null, after: QueueReading): void {
    if (!before?.routing || !after.routing) return;
    const { current, ramping, rampPercentage } = after.routing;
    const hasMoved = !isDeepStrictEqual(before.routing, after.routing);
    const versions = [before.routing.current, before.routing.ramping, current, ramping];
    for (const name of new Set(versions.flatMap((version) => version?.deploymentName ?? []))) {
      const own = (version: VersionRef | null): string | null =>
        version?.deploymentName === name ? version.buildId : null;
      for (const refresher of this.set.of(name)) {
        const known = refresher.value;
        const agrees =
          known?.current === own(current) &&
          known.ramping === own(ramping) &&
          (!ramping || known.rampPercentage === rampPercentage);
        if (agrees) this.confirm(refresher, after.readAt);
        else if (hasMoved) this.noteChange(refresher);
      }
    }
  }

  demand(): Demand {
    const { urgent, normal, rare, idle } = this.set.paces;
    return { deployment: urgent + normal, restingRouting: rare, idleRouting: idle };
  }

  private paceOf(name: string, { routing, isCrowded, isIdle }: PacedPlan): Pace | 'idle' {
    if (isIdle) return 'idle';
    if (routing !== 'rare') return routing;
    const listing = isCrowded ? this.options.list.current : null;
    const [known] = this.set.valuesOf(name);
    return listing && known && isListedAs(known, listing.routings.get(name)) ? 'rare' : 'normal';
  }

  private confirm(refresher: Refresher<RoutingReading>, confirmedAt: number): void {
    const { value, hasFailed, overtakes } = refresher;
    // Where there is no list, every routing is described often enough.
    if (!value || !this.options.list.listing || hasFailed || overtakes) return;
    if (confirmedAt > (value.confirmedAt ?? value.readAt)) refresher.value = { ...value, confirmedAt };
  }

  private noteChange(refresher: Refresher<RoutingReading>): void {
    refresher.hurry(GIVE_WAY_MS);
    refresher.overtake();
  }
}
