import { describe, expect, test } from 'vitest';
import { findingOf } from '../activity/sightings';
import { Scope } from '../api/scope';
import { joinClusters } from '../assess/cluster';
import { DAY, MINUTE, SECOND } from '../format/time';
import { summarise } from '../present/summary';
import { silentCluster } from '../replicas/lost-monitor';
import { defaultSettings } from '../settings/settings';
import { bothTypes, START } from '../testing/objects';
import { controller, crashing, crdsOf, installed, judgeAt, managerPod, seen } from '../testing/platform';
import { settled, World } from '../testing/world';
import { restrictDashboard } from './dashboard';
import { restrictDeployment, restrictFinding, restrictSummary, restrictTimeline } from './deployment';
import { restrictStatus } from './status';

const shop = () => new Scope(['shop']);
const problem = (kind, detail = 'Secret zebra/key is empty') => ({ kind, detail, sinceAt: START });
const list = { kind: 'workerDeployments', resource: 'workerdeployments.temporal.io', lastGoodAt: START };
const synced = (namespace) => ({ ...list, namespace, coverage: 'synced', problem: null });
const refused = (namespace) => ({
  ...list,
  namespace,
  coverage: 'failed',
  problem: problem('forbidden', `cannot list in ${namespace ?? 'zebra or any other'}`),
});

function source(deployments, change = {}, certificate = null) {
  const connections = deployments.map((key) => `${key}-temporal`);
  const access = { connections, credentialsFrom: 'connection', certificate, missingFeatures: [] };
  const site = { key: connections.join(), hostPort: 'temporal:7233', address: 'temporal:7233', namespace: 'default' };
  return { ...site, lastGoodAt: START, problem: null, deployments, access, ...change };
}

/** Once its findings have lasted for the hold time. */
function statusOf(change, platform = {}) {
  const observation = { ...installed('1.12.0', platform), ...change };
  return { ...joinClusters([judgeAt(observation, 5 * MINUTE, judgeAt(observation).memory)]), historyProblem: null };
}

/** As the releases before `access` stored it. */
function stored(status) {
  return JSON.parse(
    JSON.stringify(status, (key, value) => (['namespaces', 'outline'].includes(key) ? undefined : value)),
  );
}

test.each([
  [['shop'], [true, true, false], false],
  [['prod/shop'], [true, false, false], false],
  [['*/shop*'], [true, true, true], false],
  [['prod/*'], [true, false, true], false],
  [['sho', 'hop', 'pro/shop', 'pr.d/shop'], [false, false, false], false],
  [['shop', '*'], [true, true, true], true],
  [['*/*'], [true, true, true], true],
])('%j sees prod/shop, staging/shop and prod/shop-eu: %j', (patterns, expected, everything) => {
  const scope = new Scope(patterns);
  expect([scope.sees('prod', 'shop'), scope.sees('staging', 'shop'), scope.sees('prod', 'shop-eu')]).toEqual(expected);
  expect(scope.seesEverything).toBe(everything);
});

describe('a platform fault that touches two teams', () => {
  const both = ['shop/orders', 'zebra/ledger'];
  const temporal = [source(both)];
  const watching = { watchNamespaces: ['shop', 'zebra'] };
  const down = {
    controllers: [controller('1.12.0', { ...watching, ready: 0 })],
    pods: seen(managerPod('1.12.0', crashing)),
  };
  const webhook = { name: 'twc', namespace: 'system', resources: [], hasCaBundle: false, caFrom: 'zebra/ca' };
  const ownProblems = both.map((deployment) => ({ ...problem('other'), deployment }));

  test.each([
    ['Controller 1.12.0 has no ready pod', statusOf({ temporal }, down)],
    ['which are not installed', statusOf({ temporal }, { ...down, ...crdsOf('1.6.0') })],
    ['webhook has no CA bundle', statusOf({ temporal }, { webhooks: seen(webhook) })],
    ['default does not exist', statusOf({ temporal: [source(both, { problem: problem('not-found') })] })],
    ['the credentials do not work', statusOf({ temporal: [source(both, { problem: problem('credentials') })] })],
    ['Cannot read some deployments', statusOf({ temporal: [source(both, { ownProblems })] })],
    ['for Temporal ends on', statusOf({ temporal: [source(both, {}, { holder: 'zebra/tls', endsAt: START + DAY })] })],
    ['access is forbidden', statusOf({ watches: [refused('shop'), refused('zebra')] })],
    ['access is forbidden', statusOf({ watches: [refused(null)] })],
  ])('is told to each as "%s"', (words, status) => {
    const before = JSON.stringify(status);
    expect(before).toContain('zebra');
    expect(restrictStatus(status, shop()).findings.map(({ summary }) => summary)).toContainEqual(
      expect.stringContaining(words),
    );
    for (const each of [status, stored(status)]) {
      const shown = restrictStatus(each, shop());
      expect(JSON.stringify(shown)).not.toMatch(/zebra|2 deployments/);
      const gravity = ({ findings }) => findings.map(({ id, severity }) => [id, severity]);
      expect(gravity(shown)).toEqual(gravity(status));
      expect(restrictStatus(each, new Scope(['prod/*'])).findings).toEqual(each.findings);
      expect(restrictStatus(each, new Scope(['staging/shop']))).toMatchObject({
        findings: [],
        sources: [],
        clusters: [],
      });
    }
    expect(JSON.stringify(status), 'what other viewers are given').toBe(before);
  });

  test("the controller's log goes only to those who see all that it can name", () => {
    const status = statusOf({ temporal }, down);
    const crashOf = (...patterns) => restrictStatus(status, new Scope(patterns)).findings[0].crash;
    expect([crashOf('shop', 'system'), crashOf('shop', 'zebra')]).toEqual([undefined, undefined]);
    expect(crashOf('shop', 'zebra', 'system')).toBeDefined();
  });

  test('a silent monitor is told with no word of the database', () => {
    const lost = silentCluster({ cluster: 'prod', sinceAt: START, databaseProblem: 'zebra' }, [], defaultSettings);
    const shown = restrictStatus({ ...joinClusters([lost]), historyProblem: 'zebra' }, shop());
    expect(shown).toMatchObject({ listing: 'failed', findings: [{ summary: expect.stringContaining('is away') }] });
    expect([shown.sources.length, shown.historyProblem]).toEqual([1, 'The history database has a problem']);
    expect(JSON.stringify(shown)).not.toContain('zebra');
  });
});

test("a platform fault of one team is whole for it, and does not darken another's list", () => {
  const temporal = [source(['shop/orders']), source(['zebra/ledger'], { problem: problem('credentials') })];
  const status = statusOf({ watches: [synced('shop'), refused('zebra')], temporal });
  expect(status.findings).toHaveLength(2);
  expect(restrictStatus(status, new Scope(['zebra']))).toMatchObject({
    listing: 'forbidden',
    findings: status.findings,
  });
  expect(restrictStatus(status, shop())).toMatchObject({ listing: 'synced', findings: [] });
});

test('the state of webhooks, whose filters name teams, is left out', () => {
  const status = { ...statusOf({}), webhooks: [{ owners: ['zebra'] }] };
  expect(JSON.stringify(restrictStatus(status, new Scope(['prod/*'])))).not.toContain('zebra');
});

describe('a queue that another deployment has taken', () => {
  function taken(ms) {
    const world = settled();
    const current = { deploymentName: 'zebra/ledger', buildId: 'zebra-1' };
    world.temporal.leftovers.rerouted.set('orders', { changedAt: world.now, current });
    return world.run(ms);
  }
  const shownTo = (scope, world) => [
    restrictDeployment(world.view, scope),
    restrictSummary(summarise(world.view), scope),
    restrictTimeline({ events: world.timeline() }, 'prod', scope),
  ];

  test.each([30 * SECOND, 3 * MINUTE])('does not name it after %i ms, and is as grave', (ms) => {
    const world = taken(ms);
    expect(world.view.verdict).toContain('zebra/ledger');
    const [view, summary, timeline] = shownTo(shop(), world);
    expect(JSON.stringify([view, summary, timeline])).not.toContain('zebra');
    expect([view.health, summary.health, summary.verdict]).toEqual([
      world.view.health,
      world.view.health,
      view.verdict,
    ]);
    expect(view.versions[0].verdict).toContain('orders is routed to another deployment');
    expect(view.verdictMarks.map((mark) => view.verdict.slice(...mark))).toContain('v1');
  });

  function oneOfTwoTaken(settings) {
    const world = new World(settings);
    world.deploy('v1', { queues: bothTypes('orders', 'eu/mail') }).start();
    world.run().temporal.promote('v1');
    const current = { deploymentName: 'zebra/ledger', buildId: 'zebra-1' };
    world.temporal.leftovers.rerouted.set('eu/mail', { changedAt: world.run(3 * MINUTE).now, current });
    return world.run(3 * MINUTE);
  }

  test('keeps the name of the queue, though it holds a slash too', () => {
    const [view, summary, timeline] = shownTo(shop(), oneOfTwoTaken());
    for (const text of [view.verdict, view.versions[0].verdict, summary.verdict, timeline.events.at(-1).summary]) {
      expect(text).toContain('eu/mail is routed to another deployment');
    }
  });

  test('does not name it while another queue is in trouble and no finding tells of either', () => {
    const world = oneOfTwoTaken({ ignoreRules: ['TaskQueueRoutedElsewhere:*', 'NoActivePollers:*', 'PodsCrashing:*'] });
    world.build('v1').crashLoop();
    expect(world.run(MINUTE).view).toMatchObject({ health: 'critical', verdict: expect.stringContaining('zebra') });
    const shown = shownTo(shop(), world);
    expect(JSON.stringify(shown)).not.toContain('zebra');
    expect(shown[0].health).toBe('critical');
  });

  test('does not name it in a finding that the activity rebuilds from its event', () => {
    const world = taken(3 * MINUTE);
    const event = world.timeline().find(({ rule }) => rule === 'TaskQueueRoutedElsewhere');
    const { summary } = restrictFinding(findingOf(event, world.ref), shop());
    expect(summary).toContain('orders is routed to another deployment');
  });

  test('names it to someone who sees both', () => {
    const world = taken(3 * MINUTE);
    const [view, summary, timeline] = shownTo(new Scope(['shop', 'zebra']), world);
    expect([view.findings, summary.verdict, timeline.events]).toEqual([
      world.view.findings,
      world.view.verdict,
      world.timeline(),
    ]);
  });
});

test('a deployment that no controller watches does not list those that are watched, as older history did', () => {
  const world = new World();
  world.controllers[0].watchNamespaces = ['zebra'];
  const { view } = world.run(5 * MINUTE);
  expect(restrictDeployment(view, shop())).toEqual(view);

  const then = JSON.stringify(stored([view, world.timeline()])).replaceAll('does not watch', 'watches only zebra, not');
  const [old, events] = JSON.parse(then);
  expect(old.verdict).toContain('zebra');
  expect(restrictFinding(old.findings[0], new Scope(['*']))).toBe(old.findings[0]);
  const shown = [restrictDeployment(old, shop()), restrictSummary(summarise(old), shop())];
  expect(shown).toMatchObject([1, 2].map(() => ({ health: 'warning', verdict: 'It has no status.' })));
  expect(JSON.stringify([shown, restrictTimeline({ events }, 'prod', shop())])).not.toContain('zebra');
});

test('a stream passes on only the changes of what the viewer sees', () => {
  const ours = summarise(settled().view);
  const theirs = { ...ours, namespace: 'zebra' };
  const subjects = [];
  const events = [];
  const subscribe = (subject, send) => {
    subjects.push(subject);
    if (subject !== 'fleet') return;
    for (const data of [theirs, ours]) send({ type: 'summary', data });
    send({ type: 'fleet', data: { deployments: [theirs, ours] } });
  };
  for (const subject of ['fleet', theirs, ours]) {
    restrictDashboard({ subscribe }, shop()).subscribe(subject, (event) => events.push(event.data));
  }
  expect(events).toEqual([ours, { deployments: [ours] }]);
  expect(subjects).toEqual(['fleet', 'status', ours]);
});

test('viewers with the same access are streamed the same objects, and others their own', () => {
  const world = settled();
  const events = [
    { type: 'deployment', data: world.view },
    { type: 'timeline', data: { events: [] } },
    { type: 'status', data: { listing: 'synced', sources: [], findings: [] } },
    { type: 'fleet', data: { deployments: [] } },
  ];
  const streamed = (scope) => {
    const sent = [];
    const whole = { subscribe: (_, send) => events.forEach(send) };
    restrictDashboard(whole, scope).subscribe(world.ref, ({ data }) => sent.push(data));
    return sent;
  };
  const [first, second, other] = [shop(), shop(), new Scope(['shop', 'zebra'])].map(streamed);
  expect(first.map((data, index) => [data === second[index], data === other[index]])).toEqual(
    events.map(() => [true, false]),
  );
});
