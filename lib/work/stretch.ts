/** The time in which a new build is set against the one that it replaces. */
export interface Stretch {
  buildId: string;
  against: string;
  /** When the new build first got traffic. */
  sinceAt: number;
  promotedAt: number | null;
  /** Its largest share of new workflows before the promotion, in percent. Null if it had no ramp. */
  topRamp: number | null;
}

/** Each build costs calls, and a deployment may have dozens that drain. */
export const MOST_COUNTED = 6;

/** What to read of one deployment's work. */
export interface WorkRequest {
  /** Its workflow queues. */
  queues: string[];
  /** The new build comes first, so that a fault that hits both has had longer to show on the old one. */
  builds: string[];
  stretch: Stretch | null;
  /** Something fails, or may. */
  isSuspect: boolean;
}
