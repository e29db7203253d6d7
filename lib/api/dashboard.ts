import type { DeploymentRef } from '../observation/ref';
import type {
  ActivityPage,
  ActivityQuery,
  DeploymentView,
  Fleet,
  Overview,
  OverviewQuery,
  Samples,
  StatusView,
  StreamEvent,
  StreamSubject,
  Timeline,
} from '../views';
import type { Scope } from './scope';

/**
 * All that pages and routes can ask of the server. No method causes a call to Kubernetes or Temporal.
 * Routes get it through `lib/access/dashboard.ts`, which fills in each `scope`.
 */
export interface Dashboard {
  /** Base of the links we hand out, with no closing slash. */
  publicUrl: string | null;
  status(): StatusView;
  /** Deleted deployments are included, with `deletedAt`. */
  fleet(): Fleet;
  /** Null when we have never seen it. Its findings include the platform findings that affect it. */
  deployment(ref: DeploymentRef): Promise<DeploymentView | null>;
  /** The same without the older pruned versions, which cost time to unpack. For going through the whole fleet. */
  verdict(ref: DeploymentRef): DeploymentView | null;
  /** While the database is away: what was read of it before, and each version's present phase. */
  timeline(ref: DeploymentRef): Promise<Timeline | null>;
  /** What was shown at an instant, as stored then. `status.now` is that instant. Null before our history. */
  fleetAt(at: number, scope?: Scope): Promise<{ status: StatusView; fleet: Fleet } | null>;
  statusAt(at: number, scope?: Scope): Promise<StatusView | null>;
  /** What the fleet page shows, now or as stored at an instant. Null before our history. */
  overview(
    query: OverviewQuery,
    at: number | null,
    scope?: Scope,
  ): Promise<{ status: StatusView; overview: Overview } | null>;
  /** Sends `status` and `overview`, though not at once, and then `overview-patch` and `status`. Returns the way to stop. */
  followOverview(
    query: OverviewQuery,
    send: (event: StreamEvent) => void,
    onFault: () => void,
    scope?: Scope,
  ): () => void;
  deploymentAt(
    ref: DeploymentRef,
    at: number,
  ): Promise<{ status: StatusView; deployment: DeploymentView; timeline: Timeline } | null>;
  /** When frozen views of a deployment, or of the fleet, begin. Null with no history. */
  historyStart(ref?: DeploymentRef, scope?: Scope): Promise<number | null>;
  /** Thinned to what a chart can draw. Null for a deployment that we have never seen. */
  samples(ref: DeploymentRef, from: number, to: number): Promise<Samples | null>;
  /** The rollouts, incidents and platform changes of a stretch. The scope applies before paging and totals. */
  activity(query: ActivityQuery, scope?: Scope): Promise<ActivityPage>;
  /** Sends the present state, then every change, and `status` at least every 5 s. Returns the way to stop. */
  subscribe(subject: StreamSubject, send: (event: StreamEvent) => void): () => void;
}
