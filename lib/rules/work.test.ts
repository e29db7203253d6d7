import { describe, expect, test } from 'vitest';
import { assess } from '../assess';
import { HOUR, MINUTE, SECOND } from '../format/time';
import { testRules } from '../testing/rule-table';
import { alarms, busy, ramping } from '../testing/stories';
import { seeded } from '../testing/work';
import type { World } from '../testing/world';

const breaks =
  (buildId, fate, share = 1) =>
  (world: World) => {
    world.temporal.traffic.fate = (id, chance) => ((buildId ?? id) === id && chance < share ? fate : 'completed');
    return world;
  };
const promote = (world: World) => {
  world.temporal.promote('v2');
  return world;
};
const mend = (world: World) => {
  world.temporal.traffic.mend();
  world.run(3 * MINUTE);
};
const beating = () => busy({ heartbeats: true });
const verdicts = ({ views }: World) => [...new Set(views.map(({ comparison }) => comparison?.verdict))];
const workFindings = ({ view }: World) =>
  view.findings.map(({ rule, buildId, severity }) => `${severity} ${rule} ${buildId}`).sort();

const cases = (fate, says) => ({
  mend,
  fires: {
    'on a ramping build': {
      from: () => ramping(10),
      when: breaks('v2', fate),
      is: { severity: 'critical', buildId: 'v2' },
      says: [says, /against 0 of \d+ for v1/, 'It gets 10% of new workflows', '"strategy":"Manual"'],
    },
    'on a build that was promoted all at once': {
      from: () => ramping(0),
      when: (world) => promote(breaks('v2', fate)(world)),
      is: { severity: 'critical', buildId: 'v2' },
      says: [says, 'for v1 in its last hour', 'a dependency that has failed since would look the same'],
    },
    'all of a sudden, with no rollout': {
      from: beating,
      when: breaks('v1', fate),
      is: { severity: 'critical', buildId: 'v1' },
      says: ['up from 0% before'],
    },
  },
  quiet: {
    'on a sound build': { from: () => ramping(50), when: () => {} },
    'for one poisoned run': {
      from: () => ramping(10, beating()),
      when: (world) => world.temporal.traffic.start('v2', fate),
    },
  },
});

testRules('Work', {
  WorkflowsFailing: cases('failed', /fails \d+ of \d+ workflows/),
  WorkflowTasksFailing: cases('stuck', /leaves (about )?\d+ of \d+ workflows stuck/),
  ActivitiesFailing: cases('retrying', /keeps failing an activity in (about )?\d+ of \d+ workflows/),
});

describe.each([
  ['failed', 'WorkflowsFailing'],
  ['stuck', 'WorkflowTasksFailing'],
  ['retrying', 'ActivitiesFailing'],
])('runs that are %s', (fate, rule) => {
  test('make the new build worse, with its error and a link, and leave the old one healthy', () => {
    const world = breaks('v2', fate)(ramping(10)).run(2 * MINUTE);
    expect(world.view).toMatchObject({
      health: 'critical',
      comparison: { buildId: 'v2', against: 'v1', verdict: 'worse' },
    });
    expect(verdicts(world)).not.toContain('alike');
    expect(
      world.views
        .flatMap(({ versions }) => versions)
        .filter(({ buildId, health }) => buildId === 'v1' && health === 'critical'),
    ).toEqual([]);
    expect(world.version('v1').health).toBe('healthy');
    const { failure, summary } = world.finding(rule);
    expect(failure.text).toMatch(
      /^SchemaError in .*ChargeOrder: “column total_cents does not exist”, in (\d+) of \1 runs read\.$/,
    );
    expect(failure.links.map(({ label }) => label)).toEqual(['Open one', 'List all']);
    expect(summary).not.toContain('total_cents');
  });

  test.each([
    ['in the first step', 10, 0],
    ['after a long step at 10%', 50, 10 * MINUTE],
  ])('on both builds %s blame neither', (_, percentage, afterMs) => {
    const world = ramping(10, beating()).run(afterMs + MINUTE);
    world.temporal.ramp('v2', percentage);
    breaks(null, fate)(world).run(5 * MINUTE);
    expect(workFindings(world)).toEqual([`warning ${rule} v1`, `warning ${rule} v2`]);
    expect(world.finding(rule).impact).toContain('suspect a dependency');
    promote(world).run(10 * MINUTE);
    expect(verdicts(world)).not.toContain('worse');
    expect(JSON.stringify(world.views.flatMap(({ findings }) => findings))).not.toMatch(/Manual|set-ramping-version/);
    expect(workFindings(world)).toContain(`warning ${rule} v2`);
  });

  test('on both builds are held against the new one once the old one has recovered', () => {
    const world = breaks(null, fate)(ramping(50, beating()).run(MINUTE)).run(3 * MINUTE);
    expect(world.view.comparison.verdict).toBe('alike');
    world.temporal.traffic.mend();
    expect(breaks('v2', fate)(world).run(10 * MINUTE).view.comparison.verdict).toBe('worse');
    expect(workFindings(world)).toContain(`critical ${rule} v2`);
  });

  test('stay critical on a mend that fails as well', () => {
    const world = promote(breaks('v2', fate)(ramping(0))).run(15 * MINUTE);
    breaks(null, fate)(world).deploy('v3').start();
    world.run().temporal.promote('v3');
    expect(workFindings(world.run(3 * MINUTE))).toContain(`critical ${rule} v3`);
  });

  test('stay critical after the comparison has closed, which the version remembers', () => {
    const world = promote(breaks('v2', fate)(ramping(0, busy({}, 20 * SECOND)))).run(5 * MINUTE);
    world.skip(HOUR).run();
    expect(world.view.comparison).toBeNull();
    expect(world.version('v2').comparison).toMatchObject({ verdict: 'worse', against: 'v1' });
    expect(workFindings(world)).toEqual([`critical ${rule} v2`]);
  });

  test('are not held against the build that a rollback returns to', () => {
    const world = promote(breaks('v2', fate)(ramping(0))).run(3 * MINUTE);
    world.target = 'v1';
    world.temporal.promote('v1');
    world.run(3 * MINUTE);
    expect(world.view.comparison).toMatchObject({ buildId: 'v1', against: 'v2', verdict: 'alike' });
    expect(world.version('v1').health).toBe('healthy');
    expect(world.version('v2').health).not.toBe('critical');
  });

  test('keep their finding, as last known, while they cannot be read', () => {
    const world = breaks('v2', fate)(ramping(50)).run(2 * MINUTE);
    world.temporal.traffic.denied = 'visibility';
    expect(world.run(3 * MINUTE).finding(rule)).toMatchObject({ stale: true });
    expect(world.view.comparison.verdict).toBe('worse');
  });
});

test('a build that fails a fifth of its workflows is worse, and a warning', () => {
  const world = breaks('v2', 'failed', 0.2)(ramping(50)).run(10 * MINUTE);
  expect(world.view.comparison).toMatchObject({ verdict: 'worse', worseAt: ['workflows'] });
  expect(workFindings(world)).toEqual(['warning WorkflowsFailing v2']);
});

test('the finding ends once the traffic is taken away, and the verdict stays', () => {
  const world = breaks('v2', 'failed')(ramping(50)).run(MINUTE);
  world.temporal.ramp('v2', 0);
  world.run(3 * MINUTE);
  expect(world.finding('WorkflowsFailing')).toBeUndefined();
  expect(world.view.comparison.verdict).toBe('worse');
});

test('runs that stick as they upgrade are held against the new build, whose name they do not carry', () => {
  const world = ramping(0, busy({}, Infinity));
  for (let run = 0; run < 12; run++) world.temporal.traffic.start('v1', 'slow');
  promote(world.run(MINUTE)).temporal.traffic.upgrade('v2', 'stuck');
  world.run(MINUTE);
  expect(workFindings(world)).toEqual(['critical WorkflowTasksFailing v2']);
  expect(world.version('v1').work.workflows).toMatchObject({ total: 12, stuck: 0 });
});

test('runs that were stuck before they upgraded are not', () => {
  const world = busy();
  for (let run = 0; run < 12; run++) world.temporal.traffic.start('v1', 'stuck');
  promote(ramping(0, world.run(MINUTE))).temporal.traffic.upgrade('v2');
  expect(verdicts(world.run(3 * MINUTE))).not.toContain('worse');
  expect(workFindings(world)).toEqual(['warning WorkflowTasksFailing v2']);
});

describe('stays quiet through a ramp and a promotion', () => {
  const usual = {
    'workflows that fail at their usual rate': (_, chance) => (chance < 0.3 ? 'failed' : 'completed'),
    'workflows that have always mostly failed': (_, chance) => (chance < 0.7 ? 'failed' : 'completed'),
    'workflows that fail at once or succeed after an hour': (_, chance) => (chance < 0.2 ? 'failed' : 'slow'),
    'cancelled and continued runs': (id, chance) =>
      id === 'v1' ? 'completed' : chance < 0.5 ? 'cancelled' : 'continued',
    'an activity that waits by being retried': () => 'waits',
    'benign failures': (id) => (id === 'v2' ? 'benign' : 'completed'),
  };
  const ways = [[10, 50], []].flatMap((steps) => [true, false].map((heartbeats) => ({ steps, heartbeats })));
  describe.each(Object.entries(usual))('for %s', (_, fate) => {
    test.each(ways)('with steps $steps, and heartbeats $heartbeats', ({ steps, heartbeats }) => {
      const world = ramping(0, busy({ heartbeats }, 2 * SECOND, fate));
      for (const percentage of steps) {
        world.temporal.ramp('v2', percentage);
        world.run(4 * MINUTE);
      }
      promote(world).run(5 * MINUTE);
      expect(alarms(world)).toEqual([]);
      expect(verdicts(world)).not.toContain('worse');
      expect(world.view.comparison.verdict).toBe('alike');
    });
  });
});

test('failed workflows of which half are benign make neither build worse', () => {
  const world = breaks(null, 'failed', 0.3)(ramping(50));
  const chances = Array.from({ length: 2000 }, seeded(3));
  world.temporal.traffic.isBenign = (id) => chances[id] < 0.5;
  expect(verdicts(world.run(20 * MINUTE))).not.toContain('worse');
});

test('runs that continue as new on the old build do not flatter it', () => {
  const world = ramping(
    0,
    busy({}, SECOND, (_, chance) => (chance < 0.2 ? 'failed' : 'completed')),
  );
  for (let run = 0; run < 2000; run++) world.temporal.traffic.start('v1', 'continued');
  expect(verdicts(promote(world).run(10 * MINUTE))).not.toContain('worse');
});

test.each([true, false])('one poisoned run does not make retries usual, with heartbeats %s', (heartbeats) => {
  const world = busy({ heartbeats });
  world.temporal.traffic.start('v1', 'retrying');
  promote(breaks('v2', 'retrying')(ramping(0, world.run(5 * MINUTE)))).run(3 * MINUTE);
  expect(verdicts(world)).not.toContain('alike');
  expect(workFindings(world)).toEqual(['critical ActivitiesFailing v2']);
});

test('retries that the old build was seen to be without are worse, though most runs complete', () => {
  expect(promote(breaks('v2', 'retrying', 0.4)(ramping(0))).run(5 * MINUTE).view.comparison.verdict).toBe('worse');
});

test('retries that are as usual are counted in the sentence', () => {
  const world = promote(
    ramping(
      0,
      busy({}, SECOND, () => 'waits'),
    ),
  ).run(3 * MINUTE);
  expect(world.view.comparison.summary).toMatch(/0 of \d+ workflows failed or got stuck.* \d+ more retry an activity/);
});

test('too little work is too early, and says how little', () => {
  const world = ramping(50, busy({}, MINUTE)).run(5 * MINUTE);
  expect(world.view.comparison).toMatchObject({ verdict: 'too-early' });
  expect(world.view.comparison.summary).toMatch(
    /^Too little work to judge: v2 has had \d workflows?, and v1 has had \d\. It takes 20 of each\.$/,
  );
  expect(alarms(world)).toEqual([]);
});

test('a signal that is missing costs only its own figure', () => {
  const world = ramping(50).run(2 * MINUTE);
  expect(world.version('v2').work).toMatchObject({
    workflows: { failed: 0, stuck: 0 },
    activities: null,
    unmeasured: [expect.stringContaining('heartbeat')],
  });
  world.temporal.traffic.denied = 'describe';
  expect(world.run(MINUTE).version('v2').work.workflows).toMatchObject({ failed: 0, stuck: null, retrying: null });
  expect(world.view.comparison).toMatchObject({ verdict: 'unknown', summary: expect.stringContaining('hang') });
  world.temporal.traffic.denied = 'visibility';
  expect(world.run(3 * MINUTE).view.comparison).toMatchObject({
    verdict: 'unknown',
    summary: expect.stringContaining('Request unauthorized'),
  });
  expect(world.version('v2')).toMatchObject({ health: 'healthy', work: { workflows: null } });
});

test('heartbeats alone name a bad build, as a warning', () => {
  const world = ramping(50, beating());
  world.temporal.traffic.denied = 'visibility';
  breaks('v2', 'stuck')(world.run(3 * MINUTE)).run(2 * MINUTE);
  expect(world.view.comparison.verdict).toBe('worse');
  expect(world.finding('WorkflowTasksFailing')).toMatchObject({
    severity: 'warning',
    summary: expect.stringContaining('workflow task attempts'),
  });
});

test('no comparison is alike while Temporal cannot be read', () => {
  const world = ramping(50).run(2 * MINUTE);
  expect(world.view.comparison.verdict).toBe('alike');
  world.temporalDown = true;
  expect(world.run(MINUTE).view.comparison.verdict).toBe('unknown');
  expect(world.version('v2')).toMatchObject({ comparison: { verdict: 'alike' }, work: { workflows: null } });
});

test('a rollback that is first seen afterwards is compared from the rollback on', () => {
  const world = promote(ramping(0, busy({}, MINUTE))).run(10 * MINUTE);
  world.target = 'v1';
  world.temporal.promote('v1');
  const since = new Date(world.now).toISOString();
  const observation = world.run(MINUTE).observe();
  expect(assess(observation, null, world.settings, world.now).view.comparison).toMatchObject({
    buildId: 'v1',
    since,
    basis: 'last-hour',
  });
});
