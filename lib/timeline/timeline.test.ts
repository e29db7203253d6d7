import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DAY, HOUR, iso, MINUTE, SECOND } from '../format/time';
import { phases } from '../views/health';
import { fitAxis, linearAxis, position } from './axis';
import { buildLanes, lifeStory, recentVersions, stretchesOf } from './lanes';
import { captionOf, captions, futureSteps, visibleGates } from './marks';

const now = Date.parse('2026-03-10T12:03:00Z');
const event = (ago, kind, more = {}) => ({
  at: iso(now - ago),
  kind,
  buildId: 'b',
  summary: kind,
  approximate: false,
  ...more,
});
const version = (phase, buildId = 'b') => ({
  buildId,
  phase,
  phaseSince: iso(now - HOUR),
  phaseSinceApproximate: true,
});
const laneOf = (events, phase = 'current') => buildLanes([version(phase)], events, now)[0];
const widthOf = (axis, { from, to }) => position(axis, to) - position(axis, from);

const drill = [
  event(3 * DAY + 2 * MINUTE, 'pending'),
  event(3 * DAY + MINUTE, 'ramping', { percentage: 10 }),
  event(3 * DAY + 30 * SECOND, 'ramping', { percentage: 50 }),
  event(3 * DAY, 'current'),
];

describe('lanes', () => {
  it('ends each bar where the next begins, and ignores other builds', () => {
    const { bars } = laneOf([...drill, event(HOUR, 'draining', { buildId: 'other' })]);
    expect(bars.map(({ phase, from, to, open }) => [phase, to - from, open])).toEqual([
      ['pending', MINUTE, false],
      ['ramping', 30 * SECOND, false],
      ['ramping', 30 * SECOND, false],
      ['current', 3 * DAY, true],
    ]);
  });

  it('draws the present phase of a version with no history', () => {
    expect(laneOf([]).bars).toMatchObject([{ phase: 'current', from: now - HOUR, event: { approximate: true } }]);
  });

  it('shows a gate as running only until its result, or until the version moves on', () => {
    const started = event(MINUTE, 'gate-started', { url: 'run' });
    const results = (events, phase) => laneOf(events, phase).gates.map(({ result }) => result);
    expect(results([started], 'pending')).toEqual(['running']);
    expect(results([started, event(SECOND, 'gate-failed', { url: 'run' })], 'pending')).toEqual(['failed']);
    expect(results([started], 'deprecated')).toEqual([]);
  });

  it('runs an open finding up to now, and draws no note', () => {
    const opened = (severity) => event(MINUTE, 'finding-opened', { until: null, severity });
    expect(laneOf([opened('critical'), opened('info')]).outages).toMatchObject([
      { from: now - MINUTE, to: now, open: true },
    ]);
  });

  it('collapses old pruned versions, but never an old one that serves', () => {
    const versions = ['pruned', 'pruned', 'pruned', 'draining'].map((phase, index) => version(phase, `v${index}`));
    expect(recentVersions(versions).map(({ buildId }) => buildId)).toEqual(['v0', 'v1', 'v3']);
  });

  it('tells a life story with only the gaps inside that life', () => {
    const gap = (hours) =>
      event(hours * HOUR, 'not-watching', { buildId: null, until: iso(now - hours * HOUR + MINUTE) });
    const events = [gap(5), event(4 * HOUR, 'current'), gap(3), event(2 * HOUR, 'pruned'), gap(1)];
    expect(lifeStory(events, 'b')).toEqual(events.slice(1, 4));
  });
});

describe('axes', () => {
  it('shortens three quiet days so that a 30 s step can be read', () => {
    const lane = laneOf(drill);
    const axis = fitAxis([lane], [], now);
    expect(axis.segments.map(({ shortened }) => shortened)).toEqual([false, false, false, true]);
    expect(widthOf(axis, lane.bars[1])).toBeGreaterThan(45);
    expect(axis.width).toBeLessThan(300);
  });

  it('ticks at every step once it is drawn wide enough', () => {
    const lane = laneOf(drill);
    const starts = lane.bars.map(({ from }) => from);
    expect(fitAxis([lane], [], now).ticks.length).toBeLessThan(starts.length);
    expect(fitAxis([lane], [], now, 900).ticks).toEqual(starts);
  });

  it('gives every bar room, whatever the times, even equal ones or ones ahead of our clock', () => {
    const ago = fc.oneof(fc.integer({ min: -5, max: 5 }), fc.integer({ min: -MINUTE, max: 90 * DAY }));
    const steps = fc.array(
      fc.tuple(ago, fc.constantFrom(...phases, 'gate-passed', 'finding-opened'), fc.constantFrom('a', 'b')),
    );
    fc.assert(
      fc.property(steps, (drawn) => {
        const events = drawn.toSorted((a, b) => b[0] - a[0]).map(([at, kind, buildId]) => event(at, kind, { buildId }));
        const lanes = buildLanes([version('current', 'a'), version('pending')], events, now);
        const axis = fitAxis(lanes, [], now);
        for (const bar of lanes.flatMap(({ bars }) => bars)) expect(widthOf(axis, bar)).toBeGreaterThan(45);
        expect(position(axis, now)).toBeCloseTo(axis.width);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('keeps a fixed range to scale, clips what is older, and ticks on round times', () => {
    const axis = linearAxis('1h', now);
    expect(position(axis, now - 15 * MINUTE)).toBe(axis.width * 0.75);
    expect(position(axis, now - DAY)).toBe(0);
    expect(axis.ticks.map((tick) => iso(tick).slice(11, 16))).toEqual(['11:10', '11:20', '11:30', '11:40', '11:50']);
  });
});

describe('marks', () => {
  const axis = linearAxis('1h', now);

  it('never hides a failed gate under a passed one', () => {
    const { gates } = laneOf([event(61 * SECOND, 'gate-failed'), event(MINUTE, 'gate-passed')]);
    expect(visibleGates(gates, axis).map(({ result }) => result)).toEqual(['failed']);
  });

  it('gives a contested caption to the outage', () => {
    const events = ['NoActivePollers', 'PodsCrashing'].map((rule, index) =>
      event((40 - index) * MINUTE, 'finding-opened', { rule }),
    );
    expect(captions(stretchesOf(events, 'finding-opened', now), axis).map(({ stretch }) => stretch.event.rule)).toEqual(
      ['NoActivePollers'],
    );
  });

  it('captions a finding in words', () => {
    expect(captionOf({ event: { rule: 'BacklogStalled' } })).toBe('backlog stalled');
  });

  it('puts a promotion and its drain in one column', () => {
    const upcoming = [
      ['new', 'ramping'],
      ['new', 'current'],
      ['old', 'draining'],
      ['old', 'deprecated'],
    ];
    const { steps } = futureSteps(upcoming.map(([buildId, phase]) => ({ buildId, phase, percentage: null, at: null })));
    expect(steps.map(({ x }) => x)).toEqual([0, 54, 54, 122]);
  });
});
