import { DAY, SECOND } from '../format/time';

/** The `type` of a 503 that says nothing about what was asked for, but only to ask again. */
export const BUSY_PROBLEM = 'urn:rollcall:problem:busy';

/** What one process accepts from its viewers. docs/security.md states the same figures. */
export const limits = {
  urlLength: 8192,
  /** Above Node's 16 KiB, which a login proxy's cookies can fill. */
  headerBytes: 64 * 1024,
  /** Requests for one kind of route that wait for their turn, or for their reader. */
  queued: 200,
  /** Of those, the ones that have begun. Each can hold a whole answer in memory. */
  answering: 25,
  queuedMs: 20 * SECOND,
  /** A request that is refused as one too many is asked to return after this, or up to twice this. */
  retryMs: 2 * SECOND,
  viewers: 1000,
  /** Of all streams together. An event that several have yet to read counts once. */
  unreadBytes: 16 * 1024 * 1024,
  /** The status is sent every few seconds, so even a stream that is this quiet has a viewer that is not reading. */
  stalledMs: 30 * SECOND,
  rangeMs: 366 * DAY,
  activityRangeMs: 31 * DAY,
  activityEntries: 1000,
  /** On a page of deployments or findings. */
  listItems: 1000,
  /** Each word of a search is looked for in every deployment, in one stretch of the monitor's thread. */
  searchWords: 20,
  searchLength: 500,
};
