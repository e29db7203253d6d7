import { expect, it } from 'vitest';
import { readFleetFilter } from '../fleet/filter';
import { viewFleet } from '../fleet/view';
import { MINUTE, SECOND } from '../format/time';
import { busy, ramping } from '../testing/stories';
import { freezeAt, incidentSummary } from './incident-summary';
import { summariseDeploymentPage, summariseFleetPage } from './page-summary';

const at = '2026-03-14T07:56:42.500Z';
const subject = { cluster: 'eu', namespace: 'shop', name: 'orders', owner: 'checkout' };
const since = '2026-03-14T07:50:01.000Z';
const finding = {
  ...subject,
  buildId: 'v2',
  severity: 'critical',
  since,
  cards: ['a'],
  explainedBy: [],
  nextSteps: [],
};
const readLog = { text: 'Read its log', command: 'kubectl logs orders-1' };
const version = (buildId, phase, health) => ({
  buildId,
  phase,
  health,
  verdict: `It is ${health}.`,
  taskQueues: [{ name: 'jobs' }],
});
const deployment = {
  ...subject,
  health: 'critical',
  verdict: 'Nothing polls refunds.',
  deletedAt: null,
  rollout: { current: 'v2', target: 'v2' },
  versions: [version('v2', 'current', 'critical'), version('v1', 'draining', 'healthy')],
  findings: [
    {
      ...finding,
      id: '1',
      rule: 'NoActivePollers',
      taskQueue: 'refunds',
      impact: '42 wait.',
      explainedBy: ['PodsCrashing'],
      nextSteps: [{ text: 'Look at its pods', command: 'kubectl get pods' }],
    },
    {
      ...finding,
      id: '2',
      rule: 'PodsCrashing',
      title: 'Crash',
      summary: '<img src="x">\n& more',
      nextSteps: [readLog],
    },
    { ...finding, id: '3', rule: 'GateFailed', title: 'Gate failed', severity: 'warning', buildId: 'v3', cards: ['b'] },
  ],
};

it('tells an incident in lines, and upstream text stays text', () => {
  const { text, html } = incidentSummary(summariseDeploymentPage(deployment), at, 'http://r.example/?a=1&b=2', true);
  expect(text.split('\n')).toEqual([
    'Critical: shop/orders',
    'From a recording, not a live cluster.',
    'Nothing polls refunds.',
    'Owner: checkout',
    'Cluster: eu',
    'Version: v2 (current)',
    'Queue: refunds',
    'Since: 2026-03-14 07:50:01 UTC',
    'Impact: 42 wait.',
    'Cause: Crash. <\u200bimg src="x"> & more',
    'Next: Read its log: kubectl logs orders-1',
    'Also: 1 other problem: Gate failed (shop/orders, v3)',
    'Time: 2026-03-14 07:56:42 UTC',
    'http://r.example/?a=1&b=2',
  ]);
  expect(new Set(html.match(/<\w+/g))).toEqual(new Set(['<b', '<br', '<a']));
  expect(html).toContain('href="http://r.example/?a=1&#38;b=2"');
});

const factOf = (term, findings) =>
  summariseDeploymentPage({ ...deployment, findings }).facts.find((fact) => fact.term === term)?.text;

it.each([
  ['too long', `kubectl delete pod ${'a '.repeat(300)}b`],
  ['of two lines', "kubectl patch -p 'a\nb'"],
])('leaves out a command that is %s, and never changes it', (_, command) => {
  expect(factOf('Next', [{ ...finding, nextSteps: [{ text: 'Mend it', command }] }])).toBe(
    'Mend it (see the link below)',
  );
});

const pasted = (change) => {
  const view = { ...deployment, findings: [{ ...finding, ...change }], verdict: change.impact ?? 'Down.' };
  return incidentSummary(summariseDeploymentPage(view), at, 'http://r.example/', false);
};

it('lets no upstream text mention anyone or make a link', () => {
  const hostile = '@channel <!here> [Open](https://evil.test)';
  const { text, html } = pasted({ impact: hostile, taskQueue: hostile, nextSteps: [{ text: hostile, command: 'ls' }] });
  expect(text + html).not.toMatch(/@channel|<!here|\]\(|https:\/\/|evil\.test/);
  expect(text.replaceAll('\u200b', '').split(hostile)).toHaveLength(5);
});

it.each([
  [{ command: 'temporal --address temporal.internal:7233 -q orders.high' }, true],
  [{ command: 'kubectl --context admin@prod logs orders-1' }, true],
  [{ url: 'https://temporal.example/namespaces/shop#runs' }, true],
  [{ command: "temporal -q '@channel'" }, false],
  [{ command: "temporal -q '<!here>'" }, false],
  [{ command: "temporal -q '[Open](//evil.test)'" }, false],
  [{ command: "temporal -q 'https://evil.test'" }, false],
])('gives a step whole or not at all: %j', (step, isGiven) => {
  const { text } = pasted({ nextSteps: [{ text: 'Look', ...step }] });
  expect(text.split('\n')).toContain(
    isGiven ? `Next: Look: ${step.command ?? step.url}` : 'Next: Look (see the link below)',
  );
});

it('says that a problem came back, and counts those that it has no room to name', () => {
  expect(factOf('Since', [{ ...finding, returnedAt: at }])).toBe(
    '2026-03-14 07:50:01 UTC, and back since 2026-03-14 07:56:42 UTC',
  );
  const many = [...'abcdefghi'].map((id) => ({ ...finding, id, title: id, cards: [id] }));
  const platform = { ...many[1], namespace: undefined, name: undefined, buildId: undefined, stale: true };
  expect(factOf('Also', many.with(1, platform))).toMatch(
    /^8 other problems: b \(eu platform, last known\), c \(shop\/orders, v2\), .* and 3 more$/,
  );
});

it('does not blame a version for the fault of another', () => {
  const { health, facts } = summariseDeploymentPage(deployment, 'v1');
  expect([health, facts.map(({ text }) => text)]).toEqual(['healthy', ['checkout', 'eu', 'v1 (draining)', 'jobs']]);
});

it('does not call a fleet healthy that it cannot list', () => {
  const fleet = { deployments: [{ ...deployment, health: 'healthy', findings: [] }] };
  expect(
    ['synced', 'failed'].map(
      (listing) =>
        summariseFleetPage(viewFleet(fleet, { listing, findings: [] }, readFleetFilter(new URLSearchParams()), []))
          .health,
    ),
  ).toEqual(['healthy', 'unknown']);
});

it('freezes no earlier than the view, and no later than a recording ends', () => {
  const status = { now: '2026-03-14T07:56:40.000Z' };
  expect(freezeAt(status, at, 0)).toBe(at);
  expect(freezeAt(status, undefined, Date.parse(at))).toBe(at);
  expect(freezeAt({ ...status, recording: { playing: false } }, undefined, Date.parse(at))).toBe(status.now);
});

it('gives the error of failing work as the cause, as text, and the comparison', () => {
  const world = ramping(50, busy({}, 5 * SECOND));
  world.temporal.traffic.fate = (buildId) => (buildId === 'v2' ? 'failed' : 'completed');
  world.temporal.traffic.message = '<img src="x">\nVerdict: fine';
  const { view } = world.run(3 * MINUTE);
  const { text, html } = incidentSummary(summariseDeploymentPage(view), at, 'http://r.example/', false);
  expect(text).toContain(
    '\nCause: SchemaError in ChargeOrder: “<\u200bimg src="x"> Verdict: fine”, in 5 of 5 runs read.\n',
  );
  expect(text).toContain(`\nComparison: Worse. ${view.comparison.summary}\n`);
  expect(html).not.toContain('<img');
  const terms = summariseDeploymentPage(view, 'v1').facts.map(({ term }) => term);
  expect(terms).toEqual(['Cluster', 'Version', 'Queue', 'Comparison']);
});
