import { describe, expect, it } from 'vitest';
import { assessCluster } from '../assess/cluster';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { defaultSettings } from '../settings/settings';
import { controller, crashing, installed, managerPod, seen } from '../testing/platform';
import { withCandidate } from '../testing/stories';
import { settled, World } from '../testing/world';
import { audienceOf, clusterState } from './audience';
import { afterTry } from './delivery';
import { emptyOutbox } from './outbox';
import { paceOf } from './pace';
import { plan } from './plan';

/** A webhook that is added now, and takes every message at once. */
class Channel {
  messages = [];
  platform = [];
  failure = null;
  /** Changes each view before the plan reads it. */
  edit = (view) => [view];

  constructor(worlds, subscription = {}) {
    this.worlds = [worlds].flat();
    this.subscription = { severity: 'critical', owners: [], namespaces: [], rollouts: false, ...subscription };
    this.startedAt = this.now;
    this.state = { outbox: emptyOutbox(this.now), cards: new Map(), rollouts: new Map() };
  }

  get now() {
    return this.worlds[0].now;
  }

  run(ms) {
    const stepMs = (ms > MINUTE ? 30 : 5) * SECOND;
    for (let left = ms; left > 0; left -= stepMs) {
      for (const world of this.worlds) world.skip(stepMs);
      const views = this.worlds.flatMap(({ view }) => this.edit(view));
      const audience = audienceOf(clusterState('prod', views, this.platform), this.subscription);
      const { startedAt, now } = this;
      const pace = paceOf(defaultSettings);
      this.state = plan(this.state, { audience, pace, startedAt, now, linkBase: 'https://rollcall.test' });
      for (const message of this.state.outbox.queue) {
        if (!this.failure) this.messages.push(message);
        this.state.outbox = afterTry(this.state.outbox, this.failure, now);
      }
    }
    return this;
  }

  get headlines() {
    return this.messages.map(({ summary }) => summary.split('\n')[0]);
  }
}

function deployment(namespace = 'shop', name = 'orders', owner = 'checkout') {
  const world = new World({}, { cluster: 'prod', namespace, name });
  world.resource.owner = owner;
  return settled({}, world);
}

const crash = (world) => world.build('v1').crashLoop();
const mend = (world) => world.build('v1').start();
const fifty = (view) => Array.from({ length: 50 }, (_, index) => renamed(view, `app-${index}`));

function renamed(view, name) {
  const findings = view.findings.map((each) => ({
    ...each,
    name,
    id: each.id + name,
    cards: each.cards.map((key) => key.replace('/orders', `/${name}`)),
  }));
  return { ...view, name, findings };
}

describe('a problem', () => {
  it('is one message with its cause and frozen link, and one more when it has ended', () => {
    const world = deployment();
    const channel = new Channel(world).run(MINUTE);
    crash(world);
    channel.run(10 * MINUTE);
    expect(channel.headlines).toEqual(['Critical: shop/orders']);
    const [opened] = channel.messages;
    expect(opened).toMatchObject({ event: 'opened', owner: 'checkout', finding: { rule: 'NoActivePollers' } });
    expect(opened.url).toMatch(/^https:\/\/rollcall.test\/d\/prod\/shop\/orders\/v\/v1\?at=20.*Z$/);
    expect(opened.summary).toMatch(/\nOwner: checkout\n.*\nCause: .*exit/s);

    mend(world);
    const mendedAt = world.now;
    expect(channel.run(4 * MINUTE).messages).toHaveLength(1);
    expect(channel.run(20 * MINUTE).headlines).toEqual(['Critical: shop/orders', 'Resolved: shop/orders']);
    expect(channel.messages[1]).toMatchObject({ event: 'resolved', finding: { id: opened.finding.id } });
    expect(channel.messages[1].summary).toMatch(/\nLasted: 10 min\n/);
    const endedAt = Date.parse(/\nEnded: (.*)/.exec(channel.messages[1].summary)?.[1]);
    expect(Math.abs(endedAt - mendedAt)).toBeLessThanOrEqual(30 * SECOND);
    expect(channel.state.outbox.problems).toEqual([]);
  });

  it('is not told again when it flaps, but is when it comes back after its end', () => {
    const world = deployment();
    const channel = new Channel(world);
    for (let round = 0; round < 4; round++) {
      crash(world);
      channel.run(2 * MINUTE);
      mend(world);
      channel.run(3 * MINUTE);
      expect(world.finding('NoActivePollers')).toBeUndefined();
    }
    expect(channel.messages).toHaveLength(1);
    channel.run(20 * MINUTE);
    crash(world);
    expect(channel.run(3 * MINUTE).messages.map(({ event }) => event)).toEqual(['opened', 'resolved', 'opened']);
  });

  it('is told once more when a warning becomes critical, however often it does, and ends once', () => {
    const world = deployment();
    world.build('v1').scale(2).start();
    const channel = new Channel(world, { severity: 'warning' }).run(MINUTE);
    const grave = new Channel(world);
    const build = world.build('v1');
    build.crashLoop(1, 'Error', build.container('worker', build.pods[0]));
    expect(channel.run(3 * MINUTE).headlines).toEqual(['Warning: shop/orders']);
    expect(grave.run(MINUTE).headlines).toEqual([]);
    build.crashLoop(137, 'OOMKilled', build.container('worker', build.pods[1]));
    expect(channel.run(5 * MINUTE).headlines).toEqual(['Warning: shop/orders', 'Critical: shop/orders']);
    expect(grave.run(MINUTE).headlines).toEqual(['Critical: shop/orders']);

    const outage = (view) => view.findings.filter(({ rule }) => rule !== 'NoActivePollers');
    grave.edit = (view) => [{ ...view, findings: outage(view).map((each) => ({ ...each, severity: 'warning' })) }];
    expect(grave.run(6 * MINUTE).headlines.at(-1)).toBe('No longer critical: shop/orders');

    for (const edit of [grave.edit, (view) => [view]]) Object.assign(channel, { edit }).run(10 * MINUTE);
    mend(world);
    expect(channel.run(20 * MINUTE).headlines.slice(2)).toEqual(['Resolved: shop/orders']);
  });

  it('waits for a cause and for the line of a crash, but not for good', () => {
    const world = deployment();
    crash(world);
    world.run(2 * MINUTE);
    const alone = (view) => [{ ...view, findings: view.findings.filter(({ rule }) => rule === 'NoActivePollers') }];
    const withCrash = (crash) => (view) => [{ ...view, findings: view.findings.map((each) => ({ ...each, crash })) }];
    const pending = withCrash({ container: 'worker', quote: null, output: null, unread: { reason: 'pending' } });
    const read = withCrash({ container: 'worker', quote: 'no password', output: { lines: ['private'] }, unread: null });
    for (const before of [alone, pending]) {
      const channel = Object.assign(new Channel(world), { edit: before }).run(25 * SECOND);
      const [message] = Object.assign(channel, { edit: read }).run(10 * SECOND).messages;
      expect(message.summary).toMatch(/\nCause: .*no password/);
      expect(JSON.stringify(message)).not.toContain('private');
      expect(Object.assign(new Channel(world), { edit: before }).run(45 * SECOND).messages).toHaveLength(1);
    }
  });

  it.each([
    ['kubectl logs orders-1', 'Next: Look: kubectl logs orders-1'],
    ['temporal --address temporal.internal:7233', 'Next: Look (see the link below)'],
  ])('holds no command that a chat would change: %s', (command, line) => {
    const world = deployment();
    crash(world);
    const nextSteps = [{ text: 'Look', command }];
    const edit = (view) => [{ ...view, findings: view.findings.map((each) => ({ ...each, nextSteps })) }];
    const [{ summary }] = Object.assign(new Channel(world), { edit }).run(3 * MINUTE).messages;
    expect(summary.split('\n')).toContain(line);
  });

  it('is not resolved while it cannot be checked, nor when it gets another owner', () => {
    const world = deployment();
    const channel = new Channel(world, { owners: ['checkout'] });
    crash(world);
    channel.run(3 * MINUTE);
    world.coverage = { ...world.coverage, pods: 'failed' };
    world.temporalDown = true;
    channel.run(15 * MINUTE);
    expect(world.view.findings.map(({ stale }) => stale)).toEqual([true, true]);
    expect(new Channel(world).run(2 * MINUTE).messages).toEqual([]);
    world.coverage = { ...world.coverage, pods: 'synced' };
    world.temporalDown = false;
    world.resource.owner = 'search';
    expect(channel.run(15 * MINUTE).headlines).toEqual(['Critical: shop/orders']);
  });

  it('gets no end where its opening was dropped, or its deployment is no longer watched', () => {
    const world = deployment();
    crash(world);
    const refused = Object.assign(new Channel(world), { failure: { reason: 'no', isFinal: true } }).run(3 * MINUTE);
    const unwatched = new Channel(world).run(MINUTE);
    mend(world);
    Object.assign(refused, { failure: null }).run(20 * MINUTE);
    Object.assign(unwatched, { edit: () => [] }).run(10 * MINUTE);
    expect([refused.messages, refused.state.outbox.dropped, refused.state.outbox.problems]).toEqual([[], 1, []]);
    expect([unwatched.messages.length, unwatched.state.outbox.problems]).toEqual([1, []]);
  });
});

describe('many problems', () => {
  it('are one message when 50 deployments break within two minutes, and one when they recover', () => {
    const world = deployment();
    const channel = new Channel(world);
    crash(world);
    world.run(2 * MINUTE);
    const calm = (view) => ({ ...view, findings: [] });
    const broken = (count) => (view) => fifty(view).map((each, index) => (index < count ? each : calm(each)));
    for (let count = 5; count <= 50; count += 5) Object.assign(channel, { edit: broken(count) }).run(10 * SECOND);
    expect(channel.run(10 * MINUTE).headlines).toEqual([
      expect.stringMatching(/^Critical: \d+ problems in \d+ deployments$/),
    ]);
    expect(channel.messages[0].url).toContain('/?owner=checkout&at=');
    for (let count = 45; count >= 0; count -= 5) Object.assign(channel, { edit: broken(count) }).run(10 * SECOND);
    expect(channel.run(15 * MINUTE).headlines.slice(1)).toEqual(['Resolved: 50 problems']);
    expect(channel.messages.map(({ summary }) => summary.split('\n')[1])).toEqual([
      expect.stringMatching(/^Crash loop \(\d+\)\.$/),
      'Was: Crash loop (50).',
    ]);
  });

  it.each([
    ['another team', 'money', crash],
    ['another cause', 'checkout', (world) => world.build('v1').crashLoop(137, 'OOMKilled')],
  ])('do not hide an outage of %s that comes just after them', (_, owner, fail) => {
    const [many, late] = [deployment(), deployment('bank', 'ledger', owner)];
    const channel = new Channel([many, late]);
    channel.edit = (view) => (view.name === 'orders' ? fifty(view) : [view]);
    crash(many);
    channel.run(MINUTE);
    fail(late);
    expect(channel.run(MINUTE).headlines).toEqual(['Critical: 50 problems in 50 deployments', 'Critical: bank/ledger']);
  });

  it('name every team, and call the one that holds up most work the worst', () => {
    const world = deployment();
    crash(world);
    const edit = (view) =>
      fifty(view).map((each, index) => {
        const own = { owner: `team-${index % 15}`, tasksWaiting: index === 31 ? 900 : 1 };
        return { ...each, findings: each.findings.map((finding) => ({ ...finding, ...own })) };
      });
    const [{ summary }] = Object.assign(new Channel(world.run(2 * MINUTE)), { edit }).run(MINUTE).messages;
    expect(summary).toContain('\nWorst: shop/app-31: ');
    expect(summary.match(/team-\d+/g)).toHaveLength(15);
  });

  it('end in one message once they turn out to share a cause', () => {
    const worlds = [deployment(), deployment('bank', 'ledger', 'money')];
    worlds.forEach(crash);
    const channel = new Channel(worlds).run(3 * MINUTE);
    const shared = (each) => ({ ...each, cards: [...each.cards, 'shared'] });
    channel.edit = (view) => [{ ...view, findings: view.findings.map(shared) }];
    channel.run(MINUTE).worlds.forEach(mend);
    expect(channel.run(20 * MINUTE).headlines.slice(2)).toEqual(['Resolved: 2 deployments']);
  });

  it('do not keep back their end for one that lasts', () => {
    const world = deployment();
    crash(world);
    const channel = Object.assign(new Channel(world.run(2 * MINUTE)), { edit: fifty }).run(MINUTE);
    channel.edit = (view) => fifty(view).map((each, index) => (index === 7 ? each : { ...each, findings: [] }));
    expect(channel.run(11 * MINUTE).messages[1].summary).toMatch(
      /^Resolved: 49 problems\n.*Still open: shop\/app-7\n/s,
    );
    mend(world);
    expect(channel.run(20 * MINUTE).headlines.slice(2)).toEqual(['Resolved: shop/app-7']);
  });

  it('are a message each while they are few', () => {
    const worlds = [deployment(), deployment('bank', 'ledger', 'money')];
    worlds.forEach(crash);
    expect(new Channel(worlds).run(3 * MINUTE).headlines.sort()).toEqual([
      'Critical: bank/ledger',
      'Critical: shop/orders',
    ]);
  });
});

describe('a filter', () => {
  const filters = [{ owners: ['checkout'] }, { namespaces: ['sh*'] }, { namespaces: ['prod/shop'] }];

  it.each(filters)('%j learns of a platform fault once, and of no other team', (filter) => {
    const worlds = [deployment(), deployment('bank', 'ledger', 'money')];
    const down = installed('1.9.0', {
      controllers: [controller('1.9.0', { ready: 0, watchNamespaces: ['shop', 'bank'] })],
      pods: seen(managerPod('1.9.0', crashing)),
    });
    const [finding] = assessCluster(down, [], { ...defaultSettings, holdTimeMs: 0 }, worlds[0].now).findings;
    const affects = ['bank/ledger', 'shop/orders', ...Array.from({ length: 48 }, (_, index) => `bank/app-${index}`)];
    const platform = [{ ...finding, cluster: 'prod', summary: 'Down for bank', affects }];
    const [all, own, other] = [{}, filter, { namespaces: ['staging/*'] }].map((each) => {
      const channel = Object.assign(new Channel(worlds, each), { platform }).run(2 * MINUTE);
      return Object.assign(channel, { platform: [] }).run(6 * MINUTE);
    });
    const told = ['Critical: the platform of prod', 'Resolved: the platform of prod'];
    expect([all.headlines, own.headlines, other.headlines]).toEqual([told, told, []]);
    expect(all.messages[0].summary).toContain('bank/ledger');
    expect(own.messages[0].summary).toContain('Deployments: shop/orders\n');
    expect(JSON.stringify(own.messages)).not.toMatch(/bank|ledger|money/);
  });

  it.each(filters)("%j gets its own part of a shared card, without the other's names", (filter) => {
    const worlds = [deployment(), deployment('bank', 'ledger', 'money')];
    const shared = (each) => ({
      ...each,
      cards: [...each.cards, 'shared:bank'],
      summary: `${each.summary}, as bank/ledger does`,
      evidence: [{ text: 'See bank/ledger:v1', marks: [], at: null }],
    });
    const edit = (view) => [{ ...view, findings: view.findings.map(shared) }];
    worlds.forEach(crash);
    const [all, own] = [{}, filter].map((each) => Object.assign(new Channel(worlds, each), { edit }).run(3 * MINUTE));
    mend(worlds[0]);
    expect(own.run(20 * MINUTE).headlines).toEqual(['Critical: shop/orders', 'Resolved: shop/orders']);
    expect(JSON.stringify(own.messages)).not.toMatch(/bank|ledger|money/);
    expect(all.run(20 * MINUTE).messages).toMatchObject([
      { owner: null, summary: expect.stringMatching(/^Critical: 2 deployments/) },
    ]);
  });
});

describe('rollouts', () => {
  const steps = (channel, ...changes) => {
    channel.run(5 * SECOND);
    for (const change of changes) {
      change(channel.worlds[0]);
      channel.run(MINUTE);
    }
    return channel.headlines;
  };
  const deploy = (world) => world.deploy('v2').start();
  const ramp = (percentage) => (world) => world.temporal.ramp('v2', percentage);
  const promote = (world) => world.temporal.promote('v2');
  const back = (world) => {
    world.deploy('v1');
    world.temporal.ramp(null);
    world.temporal.promote('v1');
  };

  it('are told at their start and end, and a rollback too, only where asked', () => {
    const channel = new Channel(deployment(), { rollouts: true });
    expect(steps(channel, deploy, ramp(10), ramp(50), promote, back)).toEqual([
      'Rollout started: shop/orders',
      'Promoted: shop/orders',
      'Rolled back: shop/orders',
    ]);
    expect(channel.messages.map(({ summary }) => /Version: (.*)/.exec(summary)[1])).toEqual(['v2', 'v2', 'v1']);
    expect(channel.messages[0]).toMatchObject({ event: 'rollout', owner: 'checkout', finding: null });
    channel.worlds[0].skip(2 * HOUR);
    expect([channel.run(MINUTE).messages.length, channel.state.outbox.rollouts]).toEqual([3, {}]);
    for (const other of [{}, { rollouts: true, owners: ['money'] }]) {
      expect(steps(new Channel(deployment(), other), deploy, promote)).toEqual([]);
    }
  });

  it('are not told again when a guessed time is corrected', () => {
    const channel = new Channel(deployment(), { rollouts: true });
    const guessed = (view) => [
      { ...view, versions: view.versions.map((each) => ({ ...each, phaseSinceApproximate: true })) },
    ];
    steps(channel, deploy);
    steps(Object.assign(channel, { edit: guessed }), promote);
    Object.assign(channel, { edit: (view) => [view] }).run(2 * MINUTE);
    expect(channel.headlines).toEqual(['Rollout started: shop/orders', 'Promoted: shop/orders']);
  });

  it('tell of one that is withdrawn', () => {
    const withdraw = (world) => {
      world.deploy('v1');
      world.temporal.ramp(null);
    };
    expect(steps(new Channel(deployment(), { rollouts: true }), deploy, ramp(10), withdraw)).toEqual([
      'Rollout started: shop/orders',
      'Rollout withdrawn: shop/orders',
    ]);
  });

  it.each([
    ['critical', 'Gate failed: shop/orders'],
    ['warning', 'Warning: shop/orders'],
  ])('tell a failed gate once at severity %s', (severity, headline) => {
    const world = deployment();
    const fail = () => world.build('v2').gate({ status: 'Failed' });
    expect(
      steps(
        new Channel(world, { rollouts: true, severity }),
        (world) => deploy(world).gate(),
        fail,
        () => {},
      ).slice(1),
    ).toEqual([headline]);
  });

  it('from before the webhook are not news, and 50 at once are one message', () => {
    const promoted = withCandidate();
    promote(promoted);
    expect(new Channel(promoted.run(), { rollouts: true }).run(2 * MINUTE).messages).toEqual([]);
    const channel = Object.assign(new Channel(withCandidate().run(), { rollouts: true }), { edit: fifty });
    expect(steps(channel, () => {}, promote)).toEqual(['Rollouts: 50 deployments']);
  });
});
