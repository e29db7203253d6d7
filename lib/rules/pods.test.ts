import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../format/time';
import { command } from '../testing/command';
import { bothTypes, newContainer } from '../testing/objects';
import { addContainer, evict, failProbe, loseNode } from '../testing/pods';
import { settled, World } from '../testing/world';

const commandsOf = ({ view }) =>
  view.findings.flatMap(({ nextSteps }) => nextSteps.flatMap((step) => step.command ?? []));
const rulesOf = ({ findings }) => findings.map(({ rule, severity }) => `${severity} ${rule}`);
const healthsOf = (views) => [...new Set(views.map(({ health }) => health))];

/** Everything that is shown from here on. */
function watch(world) {
  world.views.length = 0;
  return world.views;
}

/** `v1` lists `other` first and polls from `app`. Only `prepare` can tell them apart. */
function withTwo(other, image, prepare = () => {}) {
  const world = new World();
  const deploy = (id) => {
    const build = addContainer(world.deploy(id, { container: 'app', pollEveryMs: MINUTE }), other, image);
    Object.assign(build.workload.containers[1], { name: 'app', image: `shop/mono:${id}` });
    build.container().name = 'app';
    return build.start();
  };
  const build = deploy('v1');
  world.run().temporal.promote('v1');
  prepare(build, deploy, world);
  return { world: world.run().skip(15 * MINUTE), build };
}

describe('the worker among several containers', () => {
  const told = {
    'a well-known name': ['istio-proxy', 'corp/thing:1'],
    'a well-known image': ['db', 'gcr.io/cloud-sql-connectors/cloud-sql-proxy:2'],
    'the default container': [
      'aux',
      'corp/thing:1',
      ({ workload }) => Object.assign(workload.containers[1], { isDefault: true }),
    ],
    'the image that changes between builds': [
      'aux',
      'corp/thing:1',
      (_, deploy, world) => {
        const v2 = deploy('v2');
        world.run().deploy('v1');
        v2.deleteDeployment();
      },
    ],
  };

  test.each(Object.entries(told))('by %s, the crash of the other is a warning on it', (_, [other, ...rest]) => {
    const { world, build } = withTwo(other, ...rest);
    const views = watch(world);
    for (const _ of [1, 2, 3]) {
      build.start().crashLoop(1, 'Error', build.container(other));
      world.run(2 * MINUTE);
    }
    expect(healthsOf(views)).toEqual(['warning']);
    expect([...new Set(views.flatMap(({ versions }) => versions.at(-1).taskQueues[0].state))]).toEqual(['polling']);
    expect(world.finding('PodsCrashing').summary).toContain(`container ${other}`);
    expect(world.finding('PodsCrashing').impact).toContain('The worker, container app, still runs');
    expect(world.version().image).toBe('shop/mono:v1');
    expect(command(world).checkToEnd()).toMatchObject({ deployments: [{ health: 'warning', doubts: [] }] });
  });

  test.each(Object.entries(told))('by %s, its own crash is red at once', (_, args) => {
    const { world, build } = withTwo(...args);
    build.crashLoop(1, 'Error', build.container('app'));
    expect(world.lookAtKubernetes().badge()).toMatchObject({ state: 'no-pollers', health: 'critical' });
    expect(world.finding('NoActivePollers').nextSteps[0].command).toContain('deployment/orders-v1 -c app ');
  });

  test('with no sign, a crash is neither green nor red until the polls tell, and the lesson lasts', () => {
    const { world, build } = withTwo('aux', 'corp/thing:1');
    const views = watch(world);
    build.crashLoop(1, 'Error', build.container('aux'));
    expect(world.lookAtKubernetes().badge().health).toBe('unknown');
    expect(world.run(2 * MINUTE).badge().state).toBe('polling');
    expect(healthsOf(views)).toEqual(['warning']);
    expect(world.version().image).toBe('shop/mono:v1');

    build.start();
    world
      .run()
      .skip(15 * MINUTE)
      .stopRollcall()
      .startRollcall();
    build.crashLoop(1, 'Error', build.container('app'));
    expect(world.lookAtKubernetes().badge().health).toBe('critical');
  });

  test('with no sign, the container whose crash silences the pod is the worker', () => {
    const { world, build } = withTwo('aux', 'corp/thing:1');
    const views = watch(world);
    build.crashLoop(1, 'Error', build.container('app'));
    expect(rulesOf(world.run(2 * MINUTE).view)).toEqual(['critical NoActivePollers', 'critical PodsCrashing']);
    expect(views.map(({ versions }) => versions[0].taskQueues[0].health)).not.toContain('healthy');
    expect(world.version().image).toBe('shop/mono:v1');
  });

  test('a wrong sign gives way to a poll without that container', () => {
    const { world, build } = withTwo('aux', 'corp/thing:1', ({ workload }) =>
      Object.assign(workload.containers[0], { isDefault: true }),
    );
    build.crashLoop(1, 'Error', build.container('aux'));
    expect(world.run(2 * MINUTE).version().image).toBe('shop/mono:v1');
    expect(rulesOf(world.view)).toEqual(['warning PodsCrashing']);
  });

  test("polls from another cluster do not make a sidecar of the pod's worker", () => {
    const { world, build } = withTwo('istio-proxy', 'corp/thing:1', (each) => each.set({ elsewhere: true }));
    build.crashLoop(1, 'Error', build.container('app'));
    expect(world.run(4 * MINUTE).version().image).toBe('shop/mono:v1');
    expect(world.finding('PodsCrashing').impact).not.toContain('still runs');
  });

  test('a native sidecar holds up only a worker that has yet to start', () => {
    const world = settled();
    const crashSidecar = (build) => {
      build.pod.containers.push({ ...newContainer('mesh', 'corp/mesh:1'), init: true, sidecar: true });
      build.crashLoop(0, 'Completed', build.container('mesh'));
    };
    crashSidecar(world.build('v1'));
    crashSidecar(world.deploy('v2'));
    expect(world.run().view.versions.map(({ pods }) => pods[0].failing)).toEqual([true, false]);
    expect(world.finding('PodsCrashing').summary).toContain(': container mesh, exit 0');
  });

  test("wait --image takes a bare tag for the worker's, and a whole name for any container's", () => {
    const run = command(withTwo('db', 'corp/sql-proxy:2.0').world);
    run.checkToEnd();
    const states = ['2.0', 'corp/sql-proxy:2.0', 'v1'].map((image) => run.wait({ image }).state);
    expect(states).toEqual(['waiting', 'done', 'done']);
  });
});

describe('exits', () => {
  const restart = (world, build) => {
    build.exit();
    world.run();
    build.start();
  };

  test('two at start are a note once it polls, and a loop again at the third', () => {
    const world = settled();
    const v2 = world.deploy('v2', { frozen: true }).start();
    restart(world, v2);
    restart(world, v2);
    v2.set({ frozen: false });
    expect(rulesOf(world.run(10 * SECOND).view)).toEqual(['info PodsCrashing']);
    expect(world.view.health).toBe('healthy');
    restart(world, v2);
    expect(rulesOf(world.run(10 * SECOND).view)).toEqual(['warning PodsCrashing']);
  });

  test.each([
    [0, 30 * SECOND],
    [137, 30 * SECOND],
    [1, 30 * SECOND],
    [143, 4 * MINUTE],
  ])('with %i, by a liveness probe every %i ms, are one finding that never turns green', (code, everyMs) => {
    const world = settled();
    const v1 = world.build('v1').scale(0).scale(1).start();
    world.run(everyMs);
    const views = watch(world);
    for (let kills = 0; kills < 6; kills++) {
      // The kubelet's Events thin out.
      if (kills < 4 || code === 1) failProbe(world, v1, 'Liveness probe failed: timeout');
      v1.exit(code, code === 0 ? 'Completed' : 'Error').start();
      world.run(everyMs);
    }
    expect(healthsOf(views)).toEqual(['warning']);
    const ids = new Set(views.map(({ findings }) => findings.map(({ id }) => id).join()));
    expect([...ids]).toEqual([world.finding('ProbeFailing').id]);
    expect(world.version().pods[0].detail).toBe('worker fails its liveness probe: timeout');
    expect(world.skip(10 * MINUTE).view.findings).toEqual([]);
  });

  test('are not blamed on a startup probe that failed, as usual, before the worker was up', () => {
    const world = settled();
    const v1 = world.build('v1').scale(0).scale(1).start();
    const views = watch(world);
    failProbe(world, v1, 'Startup probe failed: refused');
    world.run(6 * MINUTE);
    v1.exit(0, 'Completed').start();
    world.run(10 * SECOND);
    failProbe(world, v1, 'Startup probe failed: refused');
    world.run();
    expect(views.flatMap(rulesOf)).toEqual([]);
  });

  test.each([
    ['liveness', 'Liveness probe failed: 500', 0],
    ['startup', 'Startup probe failed: refused', 2],
  ])(
    'before Rollcall looked are put down to the %s probe, though the next run is starting',
    (probe, message, restarts) => {
      const world = settled();
      const v1 = world.build('v1').scale(0).scale(1).start();
      world.stopRollcall().run(MINUTE);
      v1.container().restarts = restarts;
      failProbe(world, v1, message).exit(137).start();
      failProbe(world.run(10 * SECOND), v1, 'Startup probe failed: refused');
      expect(world.startRollcall().finding('ProbeFailing').summary).toContain(`restarted by the ${probe} probe`);
    },
  );

  test('of an evicted pod give way to the message', () => {
    const world = settled();
    evict(world, world.build('v1'), 'The node was low on resource: memory.');
    expect(world.run().version().pods[0]).toMatchObject({
      status: 'Evicted',
      detail: 'The node was low on resource: memory.',
    });
  });
});

describe('commands', () => {
  test('read no log of a pod on a lost node', () => {
    const world = settled();
    loseNode(world, world.build('v1'));
    expect(world.run(3 * MINUTE).finding('NoActivePollers').explainedBy).toEqual(['NodeLost']);
    expect(commandsOf(world).join('\n')).not.toContain(' logs ');
  });

  test('delete no pod that polls on from a lost node', () => {
    const world = settled({ queues: [...bothTypes('orders'), ...bothTypes('unused')] });
    const v1 = world.build('v1').set({ queues: bothTypes('orders'), elsewhere: true, identity: '1@orders-v1-1' });
    loseNode(world, v1);
    expect(world.run(5 * MINUTE).finding('NoActivePollers').explainedBy).toEqual(['NodeLost']);
    expect(commandsOf(world).join('\n')).not.toContain(' delete ');
  });

  test.each([
    ['all of 8', 8, 8, 'logs deployment/orders-v1 -c', 'describe pods -l '],
    ['1 of 3', 1, 3, 'logs -l temporal.io/build-id=v1 --prefix --ignore-errors -c', 'describe pods -l '],
    ['1 of 8', 1, 8, 'logs -l temporal.io/build-id=v1 --prefix --ignore-errors -c', 'describe pod orders-v1-1'],
  ])('outlive the pods when %s crash', (_, crashing, total, ...words) => {
    const world = settled();
    const v1 = world.build('v1').scale(total).start();
    for (const pod of v1.pods.slice(0, crashing)) v1.crashLoop(1, 'Error', v1.container('worker', pod));
    const commands = world
      .run()
      .finding('PodsCrashing')
      .nextSteps.map((step) => step.command);
    expect(commands).toEqual(words.map((each) => expect.stringContaining(each)));
  });
});

test('a pod that starts slowly within its startup probe is a note while others poll', () => {
  const world = settled();
  const [, slow] = world.build('v1').scale(2).start().pods;
  Object.assign(world.build('v1').container('worker', slow), { ready: false, started: false });
  expect(rulesOf(world.run(5 * MINUTE).view)).toEqual(['info ProbeFailing']);
});
