import { DAY, MINUTE, SECOND } from '../format/time';

/** Every limit that a verdict depends on and no setting changes. */
export const thresholds = {
  /** Temporal's poller list is empty for seconds after it restarts. */
  confirmSilenceMs: 10 * SECOND,
  unsettledReadMs: 5 * SECOND,
  /** Nothing is green on an older reading, however far the call budget stretches. */
  oldestEvidenceMs: 3 * MINUTE,
  repeatedExitsMs: 10 * MINUTE,
  /** So many exits before a worker's first poll are no crash loop. */
  falseStarts: 3,
  /** How late a pod's status may tell of a start or an exit. */
  podStatusLagMs: 5 * SECOND,
  /** A container has 30 s by default to stop after its probe has failed. */
  probeKillMs: 45 * SECOND,
  repeatedEvictionsMs: 30 * MINUTE,
  /** Twice Temporal's default memory of a poller. */
  gonePodMemoryMs: 10 * MINUTE,
  findingReturnMs: 5 * MINUTE,
  sourceWarningMs: 2 * MINUTE,
  clockSkewMs: 20 * SECOND,
  backlogStalledMs: 30 * SECOND,
  saturatedWaitMs: 60 * SECOND,
  /** Temporal's add and dispatch rates are averages over this long. */
  rateWindowMs: 30 * SECOND,
  /** For this long, a worker that took an activity and has not polled since may just be running it. */
  longActivityMs: 15 * MINUTE,
  /** Callers back off between attempts. */
  nexusRetryMs: 5 * MINUTE,
  gateUnclaimedMs: 10 * SECOND,
  /** The controller acts on a due step at its next pass. */
  controllerPassMs: 10 * SECOND,
  /** An answer that goes back in time is late, unless it was asked for this long after the newer one came. */
  lateAnswerMs: 30 * SECOND,
  /** The same for the status of an earlier spec. */
  lateStatusMs: 3 * MINUTE,
  /** A build that became current this recently is promoted again at once. */
  rollbackWindowMs: 60 * MINUTE,
  drainingLongMs: DAY,
  sunsetOverdueMs: 15 * MINUTE,
  deletionStuckMs: 10 * MINUTE,
  temporalVersionLimit: 100,
  controllerVersionLimit: 75,
  versionLimitShare: 0.8,
} as const;
