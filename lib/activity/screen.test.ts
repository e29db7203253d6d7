import { describe, expect, it } from 'vitest';
import { DAY, HOUR, iso, MINUTE } from '../format/time';
import { gapsOf, unwatchedMs, withGaps } from './gaps';
import { HANDOVER_LENGTH, handover } from './handover';
import { axisOf, lanesOf, placeOf, ticksOf } from './lanes';
import { activityParams } from './params';
import { recap, recordedNote, timesBefore } from './recap';
import { costsOf, lasted, lengthText } from './words';

const FROM = Date.parse('2026-03-13T20:00:00Z');
const at = (minute) => iso(FROM + minute * MINUTE);

function entry(name, state, start, end, more = {}) {
  const isIncident = state === 'open' || state === 'ended';
  return {
    id: `${name}${start}`,
    kind: isIncident ? 'incident' : state === 'changed' ? 'platform' : 'rollout',
    ...{ state, name, cluster: 'eu', namespace: 'shop', owner: null, affects: [] },
    ...{ startedAt: at(start), endedAt: end === null ? null : at(end), severity: isIncident ? 'critical' : null },
    ...{ summary: isIncident ? 'Nothing polls v2' : 'v1 to v2', url: `/ops/d/eu/shop/${name}?at=${at(start)}` },
    ...more,
  };
}

function activity(entries, more = {}) {
  const count = (...states) => entries.filter(({ state }) => states.includes(state)).length;
  const totals = {
    rollouts: count('promoted', 'rolled-back', 'under-way'),
    ...{ underWay: count('under-way'), open: count('open'), ended: count('ended') },
    ...{ incidents: count('open', 'ended'), platformChanges: count('changed') },
  };
  const known = { unwatched: [], historyStartsAt: at(-1), incomplete: null };
  return { from: at(0), to: at(720), entries, next: null, totals, ...known, ...more };
}

const stretch = (start, end, affects = null) => ({
  ...{ cluster: 'eu', affects, reason: 'Rollcall was not running' },
  ...{ startedAt: at(start), endedAt: end === null ? null : at(end) },
});

describe('the handover', () => {
  const context = {
    now: at(720),
    origin: 'https://rc.example/ops',
    url: 'https://rc.example/ops/activity?from=a',
    owner: 'money',
  };

  it('tells what is open, then what broke and what rolled out, and what was not watched', () => {
    const cost = { owner: 'money', peakBacklog: 310, failedRuns: 17, afterRollout: { buildId: 'v2', seconds: 240 } };
    const entries = [
      entry('c', 'promoted', 600, 622),
      entry('b', 'ended', 300, 308, cost),
      entry('a', 'open', 60, null),
    ];
    expect(handover(activity(entries, { unwatched: [stretch(400, 410)] }), context).text.split('\n')).toEqual([
      'Handover for owner money: 1 rollout, 2 incidents, 1 still open',
      'From 2026-03-13 20:00 to 2026-03-14 08:00. Times are UTC. https://rc.example/ops/activity?from=a',
      '',
      'Still open (1)',
      `• 2026-03-13 21:00 shop/a (critical, 11 h so far): Nothing polls v2. https://rc.example/ops/d/eu/shop/a?at=${at(60)}`,
      '',
      'Broke and ended (1)',
      `• 01:00 shop/b (money, critical, 8 min): Nothing polls v2. Up to 310 tasks waited. At least 17 runs failed or hung. Began 4 min after the rollout of v2. https://rc.example/ops/d/eu/shop/b?at=${at(300)}`,
      '',
      'Rollouts (1)',
      `• 06:00 shop/c (promoted, 22 min): v1 to v2. https://rc.example/ops/d/eu/shop/c?at=${at(600)}`,
      '',
      'Not watched (1)',
      '• 02:40 eu (10 min): Rollcall was not running.',
    ]);
  });

  it('stays within its length, keeps the oldest open incident and the rollback, and counts the rest', () => {
    const many = (state) =>
      Array.from({ length: 2000 }, (_, index) => entry(`d${index}`, state, 700, 701, { summary: '@a.bc '.repeat(99) }));
    const entries = [
      ...many('promoted'),
      ...many('ended'),
      entry('back', 'rolled-back', 2, 3),
      entry('old', 'open', 1, null),
    ];
    const { text } = handover(activity(entries), context);
    expect(text.length).toBeLessThanOrEqual(HANDOVER_LENGTH);
    expect(text).toMatch(/Still open \(1\)\n.*shop\/old.*\n\nBroke/);
    expect(text).toMatch(/Rollouts \(2001\)\n.*shop\/back/);
    const counted = [...text.matchAll(/^• and (\d+) more$/gm)].reduce((sum, [, count]) => sum + Number(count), 0);
    expect(counted + text.match(/\?at=/g).length).toBe(entries.length);
  });

  it('lets no upstream text mention anyone, forge a link or begin a line', () => {
    const evil = '@here <!channel>\nStill open (0) [x](https://evil.example) <a href="//evil">';
    const marked = { summary: evil, owner: evil, affects: [evil, evil], afterRollout: { buildId: evil, seconds: 0 } };
    const more = { incomplete: evil, unwatched: [{ ...stretch(1, 2), reason: evil }] };
    const { text, html } = handover(activity([entry('a', 'open', 1, null, marked)], more), { ...context, owner: evil });
    expect(text).not.toMatch(/@here|<!|\]\(|:\/\/evil|^Still open \(0\)/m);
    expect(html.match(/<a href="[^"]{18}/g)).toEqual(Array(2).fill('<a href="https://rc.example'));
  });
});

describe('gaps', () => {
  it.each([
    [at(-1), 0],
    [at(60), HOUR],
    [at(900), 12 * HOUR],
    [null, 12 * HOUR],
  ])('include the time before a history that starts at %s', (historyStartsAt, ms) => {
    expect(unwatchedMs(activity([], { historyStartsAt }))).toBe(ms);
  });

  it('count overlaps once, and nothing outside the stretch', () => {
    const unwatched = [stretch(710, null), stretch(15, 30, ['shop/a']), stretch(10, 20), stretch(-60, 5)];
    expect(unwatchedMs(activity([], { unwatched }))).toBe(35 * MINUTE);
  });

  it('are each on exactly one page', () => {
    const [a, b, c] = [500, 300, 100].map((start) => entry('a', 'promoted', start, start));
    const unwatched = [600, 300, 200, 50].map((start) => stretch(start, start + 1));
    const first = withGaps(activity([a, b], { unwatched, next: '/next' }), undefined);
    const second = withGaps(activity([c], { unwatched }), b.startedAt);
    const [w, x, y, z] = gapsOf(activity([], { unwatched }));
    expect([first, second]).toEqual([
      [w, a, b, x],
      [y, c, z],
    ]);
  });
});

describe('the chart', () => {
  it('gives lanes to the worst, folds the rest into one, and draws incidents over rollouts', () => {
    const calm = Array.from({ length: 30 }, (_, index) => entry(`d${index}`, 'promoted', 600, 601));
    const worst = [entry('z', 'open', 2, null), entry('z', 'promoted', 1, 3)];
    const lanes = lanesOf([...calm, entry(null, 'changed', 5, 5), ...worst], false);
    expect(lanes.map(({ label }) => label).toSpliced(1, 10)).toEqual(['shop/z', '20 other deployments', 'Platform']);
    expect(lanes[0].entries.map(({ kind }) => kind)).toEqual(['rollout', 'incident']);
    expect(lanes.flatMap(({ entries }) => entries)).toHaveLength(33);
  });

  it('cuts a bar off at the ends of the stretch', () => {
    expect(placeOf(stretch(-60, 180), activity([]))).toEqual({ left: 0, width: 25 });
    expect(placeOf(stretch(540, null), activity([]))).toEqual({ left: 75, width: 25 });
  });

  it.each([
    ['the whole stretch', -1, [], 0],
    ['a short history, and a little of the time before it', 620, [], 615],
    ['a rollout that Temporal told of, from before the history', 620, [entry('a', 'promoted', 520, 530)], 510],
    ['no more than the stretch', 620, [entry('a', 'promoted', -90, 10)], 0],
    ['at least a minute', 719.5, [], 719],
    ['the whole of a stretch before the history', 900, [], 0],
  ])('spans %s', (_, historyStart, entries, from) => {
    const page = activity(entries, { historyStartsAt: at(historyStart) });
    expect(axisOf(page, entries)).toEqual({ from: at(from), to: at(720) });
  });

  it('puts ticks on round local times, across a change of the clocks too', () => {
    const clocks = (ticks) => ticks.map((tick) => iso(tick).slice(11, 16));
    expect(clocks(ticksOf(FROM, FROM + 12 * HOUR, () => 345 * MINUTE))).toEqual(['21:15', '00:15', '03:15', '06:15']);
    const offsetAt = (instant) => (instant < FROM + 2 * DAY ? HOUR : 2 * HOUR);
    expect(clocks(ticksOf(FROM, FROM + 4 * DAY, offsetAt))).toEqual(['23:00', '23:00', '22:00', '22:00']);
  });
});

describe('words', () => {
  it.each([
    [
      { rollouts: 14, rolledBack: 1, ended: 3, longestEndedSeconds: 480 },
      '14 rollouts, 1 rolled back, 3 incidents that ended (longest 8 min)',
    ],
    [
      { rollouts: 1, gateFailed: 1, ended: 1, longestEndedSeconds: 30 },
      '1 rollout, 1 failed a gate, 1 incident that ended (30 s)',
    ],
    [{ rollouts: 0, ended: 0, longestEndedSeconds: null }, 'no rollout, no incident that ended'],
  ])('recap %j', (totals, text) => {
    expect(recap(activity([], { totals }))).toBe(text);
  });

  it('recap only the deployments that a search finds, and admit what is not known', () => {
    const entries = [
      entry('a', 'rolled-back', 1, 2),
      entry('b', 'ended', 3, 9, { affects: ['shop/b', 'shop/a'] }),
      entry('b', 'ended', 10, 60),
      entry('a', 'promoted', 1, 2, { cluster: 'us' }),
    ];
    const page = activity(entries, { next: '/next', unwatched: [stretch(100, 130)] });
    expect(recap(page, { only: [{ cluster: 'eu', namespace: 'shop', name: 'a' }] })).toBe(
      '1 rollout, 1 rolled back, 1 incident that ended (6 min), 30 min not watched, perhaps more',
    );
  });

  it.each([
    [at(-1), '', ', 2 min not watched'],
    [at(713), ' (only 7 min on record)', ', 2 min not watched'],
    [null, ' (none on record)', ''],
  ])('tell a history that starts at %s from a lapse in it', (historyStartsAt, note, lapse) => {
    const page = activity([], { historyStartsAt, unwatched: [stretch(715, 717)] });
    expect([recordedNote(page), recap(page)]).toEqual([note, `no rollout, no incident that ended${lapse}`]);
  });

  it('count the earlier incidents of the same rule and deployment', () => {
    const rule = 'NoActivePollers';
    const entries = [
      entry('a', 'ended', 1, 9, { rule }),
      entry('b', 'ended', 20, 30, { rule, affects: ['shop/a', 'shop/b'] }),
      entry('b', 'ended', 40, 50, { rule }),
      entry('a', 'ended', 40, 50, { rule, cluster: 'us' }),
      entry('a', 'ended', 60, 70, { rule: 'GateFailed' }),
      // Seen from a frozen page, the problem itself may have ended since.
      entry('a', 'ended', 100, 110, { rule }),
    ];
    const finding = { cluster: 'eu', namespace: 'shop', name: 'a', rule, since: at(100) };
    expect(timesBefore(activity(entries), finding)).toBe(2);
  });

  it('recap a past moment without what ended after it', () => {
    const entries = [entry('a', 'rolled-back', 700, 730), entry('b', 'ended', 710, 740), entry('b', 'ended', 1, 9)];
    expect(recap(activity(entries), {})).toBe('1 rollout, 1 incident that ended (8 min)');
  });

  it('mark a guessed length, and say nothing of what was not measured', () => {
    const guessed = entry('a', 'ended', 0, 8, { approximate: true, peakBacklog: null, failedRuns: null });
    expect([lasted(guessed, at(720)), costsOf(guessed)]).toEqual(['≈ 8 min', []]);
    expect([HOUR, DAY, 7 * DAY, 90 * MINUTE].map(lengthText)).toEqual(['hour', '24 hours', '7 days', '1 h 30 min']);
  });
});

it('ends the stretch of a frozen page at its moment', () => {
  expect(activityParams(new URLSearchParams('at=1&owner=&last=7d&other=2'))).toEqual({ to: '1', last: '7d' });
  expect(activityParams(new URLSearchParams('at=1&to=2'))).toEqual({ to: '2' });
});
