import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import PQueue from 'p-queue';
import { restrictFleet } from '@/lib/access/deployment';
import { restrictStatus } from '@/lib/access/status';
import type { Dashboard } from '@/lib/api/dashboard';
import type { Scope } from '@/lib/api/scope';
import { type FleetView, viewFleet } from '@/lib/fleet/view';
import { MINUTE } from '@/lib/format/time';
import { briefStatus } from '@/lib/overview/brief';
import { overviewOf } from '@/lib/overview/overview';
import { diffOverviews } from '@/lib/overview/patch';
import { overviewSearch } from '@/lib/overview/query';
import { ruleReference } from '@/lib/rules/reference';
import type { Fleet, FleetFilter, Overview, OverviewQuery, StatusView, StreamEvent } from '@/lib/views';

/** Work is followed by this many times its length of rest, so all streams together take a quarter of the thread. */
const REST = 3;
/** The oldest view that a request gets, however long the view took. */
const LONGEST_REUSE_MS = 500;
/** A burst of changes makes one patch. */
const GATHER_MS = 100;
/** A view holds on to its whole fleet. Live ones share most of theirs, but each instant can have its own. */
const VIEWS_KEPT = { live: 50, frozen: 3 };

type Source = Pick<Dashboard, 'status' | 'fleet' | 'fleetAt' | 'subscribe'>;

/** The fleet as one scope sees it under one filter. */
interface Viewed {
  /** What it was made from, before access applied. */
  source: Fleet;
  /** All that a view takes from the status. */
  platform: string;
  fleet: Fleet;
  view: FleetView;
  reusableUntil: number;
}

interface Follower {
  send(event: StreamEvent): void;
  onFault(): void;
  isNew: boolean;
}

/** Viewers with the same scope and query. */
interface Audience {
  query: OverviewQuery;
  scope: Scope;
  followers: Set<Follower>;
  /** Kept here too, so that other filters cannot push the order of its cards out of the cache. */
  viewed?: Viewed;
  sent?: Overview;
  owesStatus: boolean;
  isQueued: boolean;
}

function statusFor(status: StatusView, scope: Scope): StatusView {
  return scope.seesEverything ? status : restrictStatus(status, scope);
}

function viewKey(scope: Scope, filter: FleetFilter, at: number | null): string {
  return JSON.stringify([scope.patterns, filter, at]);
}

function renew(
  known: Viewed | undefined,
  source: Fleet,
  status: StatusView,
  filter: FleetFilter,
  scope: Scope,
): Viewed {
  const startedAt = performance.now();
  const platform = JSON.stringify([status.listing, status.findings]);
  if (known?.source === source && known.platform === platform) return known;
  const fleet = scope.seesEverything ? source : restrictFleet(source, scope);
  const view = viewFleet(fleet, status, filter, ruleReference, known?.view.cards);
  const reusableUntil = startedAt + Math.min(LONGEST_REUSE_MS, (performance.now() - startedAt) * (1 + REST));
  return { source, platform, fleet, view, reusableUntil };
}

function viewCache(max: number): LRUCache<string, Viewed> {
  return new LRUCache({ max, ttl: MINUTE, ttlAutopurge: true, updateAgeOnGet: true });
}

/** Computes the fleet page once for all who see and ask the same. Every key holds the scope. */
export class Overviews {
  private readonly views = { live: viewCache(VIEWS_KEPT.live), frozen: viewCache(VIEWS_KEPT.frozen) };
  private readonly audiences = new Map<string, Audience>();
  private readonly turns = new PQueue({ concurrency: 1 });
  private gathering: NodeJS.Timeout | undefined;
  private unsubscribe: (() => void) | null = null;

  constructor(private readonly source: Source) {}

  async get(query: OverviewQuery, at: number | null, scope: Scope): ReturnType<Dashboard['overview']> {
    const found =
      at === null ? { status: this.source.status(), fleet: this.source.fleet() } : await this.source.fleetAt(at, scope);
    if (!found) return null;
    const status = statusFor(found.status, scope);
    const key = viewKey(scope, query.filter, at);
    const views = this.views[at === null ? 'live' : 'frozen'];
    const known = views.get(key);
    const viewed =
      known && performance.now() < known.reusableUntil ? known : renew(known, found.fleet, status, query.filter, scope);
    views.set(key, viewed);
    return { status, overview: overviewOf(viewed.view, viewed.fleet, status, query) };
  }

  follow(query: OverviewQuery, send: Follower['send'], onFault: () => void, scope: Scope): () => void {
    const key = JSON.stringify([scope.patterns, overviewSearch(query)]);
    const audience = this.audiences.get(key) ?? {
      query,
      scope,
      followers: new Set(),
      owesStatus: false,
      isQueued: false,
    };
    const follower = { send, onFault, isNew: true };
    audience.followers.add(follower);
    this.audiences.set(key, audience);
    this.unsubscribe ??= this.source.subscribe('fleet', ({ type }) => this.noteChange(type === 'status'));
    this.enqueue(audience);
    return () => {
      if (!audience.followers.delete(follower) || audience.followers.size > 0) return;
      this.audiences.delete(key);
      if (this.audiences.size > 0) return;
      this.unsubscribe?.();
      this.unsubscribe = null;
    };
  }

  private noteChange(isStatus: boolean): void {
    if (isStatus) for (const audience of this.audiences.values()) audience.owesStatus = true;
    this.gathering ??= setTimeout(() => {
      this.gathering = undefined;
      for (const audience of this.audiences.values()) this.enqueue(audience);
    }, GATHER_MS);
  }

  /** First come, first served, so no filter waits for more than one turn of each other. */
  private enqueue(audience: Audience): void {
    if (audience.isQueued) return;
    audience.isQueued = true;
    void this.turns.add(async () => {
      // The queue starts a task at once, which would be inside `follow`.
      await Promise.resolve();
      const startedAt = performance.now();
      audience.isQueued = false;
      try {
        if (audience.followers.size > 0) this.update(audience);
      } catch (error) {
        // Its pages then say that they are not updating, and the monitor goes on.
        console.error(error);
        for (const follower of [...audience.followers]) follower.onFault();
      }
      await sleep((performance.now() - startedAt) * REST);
    });
  }

  /** The status goes out only with an overview that is as new, so a page that waits too long for its turn turns grey. */
  private update(audience: Audience): void {
    const { query, scope, sent } = audience;
    const status = statusFor(this.source.status(), scope);
    const key = viewKey(scope, query.filter, null);
    const known = this.views.live.get(key) ?? audience.viewed;
    audience.viewed = renew(known, this.source.fleet(), status, query.filter, scope);
    this.views.live.set(key, audience.viewed);
    const overview = overviewOf(audience.viewed.view, audience.viewed.fleet, status, query, sent);
    const patch = sent && diffOverviews(sent, overview);
    const statusEvent: StreamEvent = { type: 'status', data: briefStatus(status) };
    const opening: StreamEvent[] = [statusEvent, { type: 'overview', data: overview }];
    const news: StreamEvent[] = audience.owesStatus ? [statusEvent] : [];
    if (patch) news.unshift({ type: 'overview-patch', data: patch });
    Object.assign(audience, { sent: overview, owesStatus: false });
    for (const follower of [...audience.followers]) {
      for (const event of follower.isNew ? opening : news) follower.send(event);
      follower.isNew = false;
    }
  }
}
