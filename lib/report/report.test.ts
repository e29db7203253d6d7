import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { busy, ramping } from '../testing/stories';
import { reportMarkdown } from './markdown';
import { buildReport } from './report';
import { between, pastRollouts } from './rollouts';
import { parseZone, wallTime } from './zone';

const time = (seconds) => new Date(Date.UTC(2026, 2, 14, 7, 0, seconds)).toISOString();
const event = (seconds, buildId, kind, more = {}) => ({
  at: time(seconds),
  buildId,
  kind,
  summary: `${buildId} ${kind}`,
  approximate: false,
  ...more,
});
/** "b pending, b current": one event each 10 s, after `a` became current. */
const story = (text) =>
  `a pending, a current, ${text}`.split(', ').map((step, index) => event(index * 10, ...step.split(' ')));

it.each([
  ['b pending, b ramping, b current, a draining', ['b promoted 20 s']],
  ['b pending, b ramping', ['b in progress null']],
  ['b pending, b gate-failed, c pending, b deprecated', ['b gate failed 10 s', 'c in progress null']],
  ['b pending, b gate-failed, b ramping', ['b in progress null']],
  ['b pending, c pending, b deprecated, c current', ['b superseded 20 s', 'c promoted 20 s']],
  ['b pending, b ramping, c pending, b draining', ['b superseded 30 s', 'c in progress null']],
  ['b pending, b ramping, b draining, c pending', ['b rolled back 20 s', 'c in progress null']],
  ['b pending, b current, a draining, a current, b draining', ['b rolled back 10 s', 'a promoted less than 1 s']],
])('judges %s', (text, expected) => {
  const rollouts = pastRollouts(story(text)).slice(1);
  expect(rollouts.map(({ buildId, outcome, start, end }) => `${buildId} ${outcome} ${between(start, end)}`)).toEqual(
    expected,
  );
});

it.each([
  ['another queue', 'test-b-refunds', 'gate failed'],
  ['the same queue', 'test-b-orders', 'in progress'],
])('judges a failed gate after which a gate starts on %s', (_, workflowId, outcome) => {
  const events = [
    event(0, 'b', 'pending'),
    event(10, 'b', 'gate-failed', { workflowId: 'test-b-orders' }),
    event(20, 'b', 'gate-started', { workflowId }),
  ];
  expect(pastRollouts(events)).toMatchObject([{ outcome }]);
});

it('gives a rough length for steps that were first seen together', () => {
  expect(between(event(0, 'b', 'pending', { approximate: true }), event(0, 'b', 'current'))).toBe('≈ 1 s');
});

it.each([
  ['UTC', '07:00'],
  ['Asia/Bangkok', '14:00'],
  ['America/St_Johns', '04:30'],
  ['Europe/London', '07:00'],
  ['Etc/GMT 3', '04:00'],
  ['+07:00', '14:00'],
  [' 07:00', '14:00'],
  ['-0330', '03:30'],
])('tells the time in “%s”', (zone, clock) => {
  expect(wallTime(Date.parse(time(0)), parseZone(zone))).toBe(`2026-03-14 ${clock}:00`);
});

it.each(['', 'Mars/Olympus', '+25:00', '+07:60'])('knows no zone “%s”', (zone) => {
  expect(parseZone(zone)).toBeNull();
});

describe('a report', () => {
  const events = [
    event(0, 'a', 'current'),
    event(5, null, 'not-watching', { until: time(8), summary: 'too early' }),
    event(10, 'b', 'pending'),
    event(11, 'b', 'scaler-error'),
    event(14, 'b', 'scaler-recovered'),
    event(20, 'b', 'gate-passed', { summary: 'a|b\n<i>[x](y)', url: 'https://t.example/run(1)|' }),
    event(30, 'b', 'ramping'),
    event(31, 'b', 'pollers-active'),
    event(60, 'b', 'current'),
    event(60, 'a', 'draining'),
    event(65, 'b', 'finding-opened', { severity: 'critical', until: time(70) }),
    event(70, null, 'not-watching', { until: time(85), summary: 'gap' }),
    event(85, 'a', 'deprecated', { approximate: true }),
    event(90, 'a', 'scaler-deleted'),
    event(90, 'a', 'scaler-deleted'),
    event(90, 'a', 'scaled-down'),
    event(100, 'a', 'pruned'),
    event(150, 'b', 'scaler-error'),
    event(200, 'c', 'current'),
    event(200, 'b', 'draining'),
  ];
  const deployment = { cluster: 'eu', namespace: 'shop', name: 'orders', versions: [] };
  const report = buildReport({ deployment, timeline: { events }, status: { now: time(300) } }, 'b', parseZone('+07'));
  const [steps, , pollers, scalers, findings, gaps] = report.sections.map(({ rows }) => rows.map(({ text }) => text));

  it('runs from first sight to the pruning of the version that it replaced', () => {
    expect(steps.toSpliced(1, 1)).toEqual([
      'b pending',
      'b ramping',
      'b current',
      'a draining',
      'a deprecated',
      'a scaler-deleted',
      'a scaled-down',
      'a pruned',
    ]);
    expect(report.facts.map(({ term, text }) => ({ term, text }))).toEqual(
      expect.arrayContaining([
        { term: 'Ramp', text: '30 s' },
        { term: 'Drain of a', text: '≈ 25 s' },
        { term: 'To the pruning of a', text: '90 s' },
      ]),
    );
  });

  it('says what cleared, and what was not watched', () => {
    expect([pollers, scalers, findings, gaps]).toEqual([
      ['b pollers-active'],
      ['b scaler-error (cleared after 3 s)', 'b scaler-error (not cleared)'],
      ['b finding-opened (critical, ended after 5 s)'],
      ['gap'],
    ]);
  });

  it('does not pass missing history off as a quiet rollout', () => {
    const timeline = { events: [], incomplete: 'The <database> is away' };
    const partial = buildReport({ deployment, timeline, status: { now: time(300) } }, 'b', parseZone('UTC'));
    const markdown = reportMarkdown(partial, 'http://r.example/');
    expect(markdown).toContain('This report may lack events. The &lt;database&gt; is away.');
    expect(markdown).not.toMatch(/None seen|No gap/);
  });

  it('writes no control byte', () => {
    const markdown = reportMarkdown({ ...report, title: 'a\u001b[2J\u009bb' }, 'http://r.example/\u001b');
    expect(markdown).not.toMatch(/[^\P{Cc}\n]/u);
  });

  it('names what ended a rollout that failed', () => {
    const found = { deployment, timeline: { events: story('b pending, b gate-failed') }, status: { now: time(300) } };
    expect(buildReport(found, 'b', parseZone('UTC')).facts.at(-1)).toMatchObject({
      term: 'To the failed gate',
      text: '10 s',
    });
  });

  it('keeps upstream text inside its Markdown cell', () => {
    const lines = reportMarkdown(report, 'http://r.example/').split('\n');
    expect(lines).toContain(
      '| 2026-03-14 14:00:20 | a\\|b &lt;i&gt;\\[x\\](y) ([run](https://t.example/run%281%29%7C)) |',
    );
    expect(lines).toContain('| ≈ 2026-03-14 14:01:25 | a deprecated |');
  });
});

it('keeps the last comparison of a build that was rolled back and pruned', () => {
  const world = ramping(50, busy({}, 5 * SECOND));
  const markdown = () => {
    const found = {
      deployment: world.view,
      timeline: { events: world.timeline() },
      status: { now: world.view.assessedAt },
    };
    return reportMarkdown(buildReport(found, 'v2', parseZone('UTC')), 'http://r.example/');
  };
  world.temporal.traffic.fate = (buildId) => (buildId === 'v2' ? 'failed' : 'completed');
  world.run(3 * MINUTE);
  expect(markdown()).toMatch(/^- \*\*Comparison so far:\*\* Worse\. v2 fails (\d+) of \1 workflows, against 0 of/m);
  world.target = 'v1';
  world.temporal.ramp(null);
  world.run().temporal.deleteVersion('v2');
  world.build('v2').deleteDeployment();
  expect(world.run(MINUTE).skip(HOUR).version('v2').phase).toBe('pruned');
  expect(markdown()).toMatch(/^- \*\*Last comparison:\*\* Worse\. v2 fails (\d+) of \1 workflows, against 0 of/m);
  expect(markdown()).toMatch(/^- \*\*Compared with:\*\* v1 over the same stretch, from the first traffic at 2026-/m);
});
