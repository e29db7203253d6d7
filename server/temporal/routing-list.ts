import { HOUR, SECOND } from '@/lib/format/time';
import type { Problem } from '@/lib/observation';
import type { Call } from './client';
import { type Listing, listRoutings } from './deployment-reads';
import { Refresher } from './refresher';

/** It goes ahead of every other visibility call, since the routing of a whole namespace waits for it. */
export const LIST_SLACK_MS = -HOUR;
const PAGE_EVERY_MS = 2 * SECOND;

/** One credential's way into the namespace. */
export interface ListMember {
  call: Call;
  hear(listing: Listing, before: Listing | null): void;
  /** Only the one that asked hears of a failure. */
  hearProblem(problem: Problem): void;
}

/** Keeps listing the routings of one Temporal namespace, once for all the credentials that lead there. */
export class RoutingList {
  private readonly members = new Set<ListMember>();
  private readonly refresher: Refresher<Listing>;
  /** The last good one, however old. */
  listing: Listing | null = null;

  constructor(private readonly pollIntervalMs: number) {
    this.refresher = new Refresher<Listing>({
      read: async () => {
        const [asking] = this.members;
        if (!asking) throw new Error('The connection is closed');
        return listRoutings(asking.call);
      },
      intervalMs: () => this.intervalMs(),
      onResult: ({ hasFailed, value }) => (hasFailed || !value ? this.passOn() : this.tell(value)),
    });
  }

  get problem(): Problem | null {
    return this.refresher.problem;
  }

  /** Null unless the list can be relied on to show the next change. */
  get current(): Listing | null {
    const { listing } = this;
    return listing && !this.refresher.hasFailed && Date.now() - listing.readAt < 2 * this.intervalMs() ? listing : null;
  }

  join(member: ListMember): void {
    this.members.add(member);
    this.refresher.want('members', { pace: 'normal', serving: true });
  }

  leave(member: ListMember): void {
    if (this.members.delete(member) && this.members.size === 0) this.refresher.drop('members');
  }

  private intervalMs(): number {
    return Math.max(this.pollIntervalMs, (this.listing?.pages ?? 1) * PAGE_EVERY_MS);
  }

  private tell(listing: Listing): void {
    const before = this.listing;
    this.listing = listing;
    for (const member of [...this.members]) member.hear(listing, before);
  }

  /** Another credential may be allowed more. */
  private passOn(): void {
    const [asking] = this.members;
    if (!asking) return;
    if (this.problem) asking.hearProblem(this.problem);
    this.members.delete(asking);
    this.members.add(asking);
  }
}
