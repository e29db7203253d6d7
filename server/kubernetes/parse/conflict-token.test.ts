import { expect, test } from 'vitest';
import { conflictTokenTime } from './conflict-token';

const token = (hex) => Buffer.from(hex, 'hex').toString('base64');

test("gives the time in Go's binary form", () => {
  // A version, the seconds since the year 1, the nanoseconds, and the zone.
  expect(conflictTokenTime(token('010000000ec28be770075bcd15ffff'))).toBe(Date.UTC(2009, 10, 10, 23, 0, 0, 123));
});

test.each([undefined, 7, '', 'new', token('030000000ec28be770075bcd15ffff'), token('01'.padEnd(30, 'f'))])(
  'gives no time for %s',
  (other) => expect(conflictTokenTime(other)).toBeUndefined(),
);
