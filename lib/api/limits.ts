import { DAY, SECOND } from '../format/time';

/** What one process accepts from its viewers. docs/security.md states the same figures. */
export const limits = {
  urlLength: 8192,
  /** Above Node's 16 KiB, which a login proxy's cookies can fill. */
  headerBytes: 64 * 1024,
  viewers: 1000,
  unreadBytes: 8 * 1024 * 1024,
  /** The status is sent every few seconds, so a stream this quiet has a viewer that is not reading. */
  stalledMs: 30 * SECOND,
  rangeMs: 366 * DAY,
  activityRangeMs: 31 * DAY,
  activityEntries: 1000,
};
