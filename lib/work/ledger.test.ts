import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '../format/time';
import { attemptsIn, book } from './ledger';

const counters = (processed) => ({ workflowTasks: { processed: 0, failed: 0 }, activities: { processed, failed: 0 } });
const beat = (beatAt, total, last, startedAt = 0) => ({
  identity: '1@pod',
  beatAt,
  counters: { startedAt, total: counters(total), lastInterval: counters(last) },
});
const booked = (beats, sinceAt = 0) =>
  beats.reduce((ledger, each) => book(ledger, [each], 0, sinceAt, each.beatAt), {
    buildId: 'v1',
    workers: [],
    entries: [],
  });
const processed = (ledger, fromAt) => attemptsIn([ledger], fromAt).activities.processed;

test('what a worker did before its last interval is not booked as recent', () => {
  const ledger = booked([beat(5 * HOUR, 1000, 10)]);
  expect([processed(ledger, 4 * HOUR), processed(ledger, 0)]).toEqual([10, 1000]);
});

test('a heartbeat that is read twice counts once, and a restarted worker counts from zero', () => {
  const beats = [
    beat(MINUTE, 10, 10),
    beat(MINUTE, 10, 10),
    beat(2 * MINUTE, 25, 15),
    beat(4 * MINUTE, 3, 3, 3 * MINUTE),
  ];
  expect(processed(booked(beats), 0)).toBe(28);
});

test('a day of heartbeats stays small, and exact since a comparison began', () => {
  const beats = Array.from({ length: 24 * 60 }, (_, minute) => beat((minute + 1) * MINUTE, minute + 1, 1));
  const ledger = booked(beats, 1003 * MINUTE);
  expect(ledger.entries.length).toBeLessThan(25);
  expect([processed(ledger, 0), processed(ledger, 1003 * MINUTE)]).toEqual([1440, 438]);
});
