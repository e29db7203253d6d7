import { execFileSync } from 'node:child_process';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { toNextStep } from '../findings/draft';
import { iso, MINUTE, SECOND } from '../format/time';
import * as versions from '../scene/versions';
import { busy, withCandidate, withDrained, withDraining } from '../testing/stories';
import { settled, World } from '../testing/world';
import { stopBuild } from './remedies';

/** The steps against `bad`, from the scene that the world is judged by. */
function stepsOf(world, bad = 'v2', good = 'v1') {
  const built = vi.spyOn(versions, 'buildScene');
  onTestFinished(() => built.mockRestore());
  world.run();
  const scene = built.mock.results.at(-1).value;
  const version = (id) => scene.versions.find(({ buildId }) => buildId === id);
  return stopBuild(scene, version(bad), version(good)).map(toNextStep);
}

/** The words that a real shell makes of a command line. */
const parse = (line) =>
  execFileSync('sh', ['-c', `printf '%s\\0' ${line}`], { encoding: 'utf8' })
    .split('\0')
    .slice(0, -1);

const gist =
  /"strategy":"\w+"|unset|set-\w+-version --build-id \S+( --percentage \d+)?|--unversioned --delete|--type=json|update-options|list/;
const outline = (steps = []) => steps.map(({ command }) => gist.exec(command ?? '')?.[0].replaceAll('"', '') ?? 'text');
const wayBack = (world) => stepsOf(world).find(({ text }) => text.startsWith('Go back'));
const patchOf = ({ command }) => JSON.parse(parse(command).at(-1));
const failsOnV2 = (buildId) => (buildId === 'v2' ? 'failed' : 'completed');
const worker = (world, id) => world.build(id).workload.containers[0];

function ramping(world = withCandidate()) {
  world.temporal.ramp('v2', 10);
  return world.run();
}

function manual(world) {
  world.resource.strategy = 'Manual';
  return world.run();
}

/** As if an earlier comparison had ended so. */
function calledWorse(world, buildId) {
  const { judge } = world;
  const since = iso(world.now);
  const comparison = {
    buildId,
    against: 'v0',
    verdict: 'worse',
    summary: '',
    summaryMarks: [],
    since,
    basis: 'last-hour',
    worseAt: [],
  };
  world.judge = (observation, memory, ...rest) => {
    const marked = memory.versions.map((each) => (each.buildId === buildId ? { ...each, comparison } : each));
    return judge(observation, { ...memory, versions: marked }, ...rest);
  };
  return world.run();
}

describe('a bad build that ramps', () => {
  test('is held, loses its traffic and is replaced, and then the hold is lifted', () => {
    const steps = stepsOf(ramping());
    expect(outline(steps)).toEqual([
      'strategy:Manual',
      'unset',
      'set-ramping-version --build-id v2 --percentage 0',
      '--type=json',
      'strategy:Progressive',
      'update-options',
    ]);
    expect(steps[0].command).toBe(
      `kubectl --context prod -n shop patch workerdeployments.temporal.io/orders --type=merge -p '{"spec":{"rollout":{"strategy":"Manual"}}}'`,
    );
    expect(steps[4].text).toContain('Progressive (10%, 50%)');
    expect(steps[5].text).toMatch(/pinned to v2 stay on it.*cannot be undone/);
    for (const { text, command } of steps) expect(text.includes('GitOps'), text).toBe(command.includes(' patch '));
  });

  test('each step goes once it is taken, and the way out of the hold stays', () => {
    const world = manual(ramping());
    const rest = ['--type=json', 'strategy:Progressive', 'update-options'];
    expect(outline(stepsOf(world))).toEqual(['unset', 'set-ramping-version --build-id v2 --percentage 0', ...rest]);
    world.temporal.routing.managerIdentity = null;
    expect(outline(stepsOf(world))).toEqual(['set-ramping-version --build-id v2 --percentage 0', ...rest]);
    world.temporal.ramp('v2', 0);
    expect(outline(stepsOf(world))).toEqual(rest);
    world.deploy('v1');
    expect(outline(stepsOf(world))).toEqual(['update-options']);
    expect(outline(world.view.manualSteps)).toEqual(['strategy:Progressive']);
    const stray = world.run(3 * MINUTE).finding('RoutingDisagrees');
    expect(outline(stray.nextSteps)).toContain('--unversioned --delete');
  });

  test('a controller that is not held may claim the routing again, so it is released even while nobody has it', () => {
    const world = ramping();
    world.temporal.routing.managerIdentity = null;
    expect(outline(stepsOf(world))).toContain('unset');
  });

  test('a rollout that has always been Manual stays so', () => {
    const world = manual(ramping());
    world.resource.steps = [];
    expect(outline(stepsOf(world)).filter((step) => step.startsWith('strategy'))).toEqual([]);
  });

  test('a newer target is neither held nor replaced', () => {
    const world = ramping();
    world.deploy('v3');
    expect(outline(stepsOf(world))).toEqual([
      'unset',
      'set-ramping-version --build-id v2 --percentage 0',
      'update-options',
    ]);
  });

  test('the legacy kind is patched under its own name, and an early controller needs telling', () => {
    const world = ramping();
    world.resource.legacy = { hasTwin: false };
    world.controllers[0].version = '1.3.1';
    world.temporal.routing.managerIdentity = null;
    const steps = stepsOf(world);
    expect(steps[0].command).toContain(' patch temporalworkerdeployments.temporal.io/orders ');
    expect(outline(steps)).not.toContain('unset');
    expect(steps.at(-2).text).toContain('temporal.io/ignore-last-modifier=true');
  });

  test.each([`it's "x"`, '$(echo no) a\\b', '--yes'])('a build named %s stays one word', (name) => {
    const world = settled({}, new World());
    world.deploy(name).start();
    world.run().temporal.ramp(name, 10);
    const commands = stepsOf(world, name).map(({ command }) => parse(command));
    const valuesOf = (flag) =>
      commands.flatMap((words) => (words.includes(flag) ? words[words.indexOf(flag) + 1] : []));
    expect(valuesOf('--build-id')).toEqual([name]);
    const [, literal] = /^TemporalWorkerDeploymentVersion='((?:[^'\\]|\\.)*)' AND /.exec(valuesOf('--query')[0]);
    expect(literal.replace(/\\(.)/g, '$1')).toBe(`shop/orders:${name}`);
  });
});

describe('going back', () => {
  test('puts back each image that changed, wherever the spec keeps its template', () => {
    const world = ramping();
    for (const id of ['v1', 'v2']) {
      const sidecar = (name, image) => ({ ...worker(world, id), name, image });
      world.build(id).workload.containers.push(sidecar('proxy', 'proxy:1'), sidecar('agent', `agent:${id}`));
    }
    expect(patchOf(wayBack(world))).toEqual([
      { op: 'replace', path: '/spec/template/spec/containers/0/image', value: worker(world, 'v1').image },
      { op: 'replace', path: '/spec/template/spec/containers/2/image', value: 'agent:v1' },
    ]);
    world.resource.nestsReplicas = true;
    expect(patchOf(wayBack(world))[0].path).toBe('/spec/deployment/template/spec/containers/0/image');
  });

  test('says when the image alone would make a new build, and has no command when the image is the same', () => {
    const world = ramping();
    worker(world, 'v2').env = [{ name: 'DB_HOST', hash: 'new' }];
    expect(wayBack(world).text).toMatch(/DB_HOST changed too, so this alone makes a new build/);
    worker(world, 'v2').image = worker(world, 'v1').image;
    expect(wayBack(world)).toEqual({
      text: expect.stringMatching(/manifest of v1.*DB_HOST/),
      marks: expect.anything(),
    });
  });

  test('puts a custom build ID back too, unless that would change the good pods', () => {
    const world = ramping();
    world.resource.customBuildId = true;
    const buildId = { op: 'replace', path: '/spec/workerOptions/unsafeCustomBuildID', value: 'v1' };
    expect(patchOf(wayBack(world))).toContainEqual(buildId);
    worker(world, 'v2').env = [{ name: 'DB_HOST', hash: 'new' }];
    expect(wayBack(world).command).toBeUndefined();
  });

  test('has no command for worker groups', () => {
    const world = ramping();
    for (const id of ['v1', 'v2']) world.build(id).workload.group = 'main';
    expect(wayBack(world).command).toBeUndefined();
    expect(wayBack(world).text).toContain(worker(world, 'v1').image);
  });
});

describe('a bad build that is current', () => {
  test('gives way to a good one that has workers, once the controller is held', () => {
    const world = withDraining();
    Object.assign(world.resource, { strategy: 'AllAtOnce', steps: [] });
    expect(outline(stepsOf(world))).toEqual([
      'strategy:Manual',
      'unset',
      'set-current-version --build-id v1',
      '--type=json',
      'strategy:AllAtOnce',
      'update-options',
    ]);
    manual(world).temporal.promote('v1');
    expect(outline(stepsOf(world))).toEqual(['--type=json', 'strategy:AllAtOnce', 'update-options']);
    expect(stepsOf(world)[1].text).toMatch(/^If it was not Manual before/);
  });

  test('a good one with no workers comes back through the controller, at once only within the rollback window', () => {
    const world = withDrained();
    world.build('v1').scale(0);
    expect(outline(stepsOf(world))).toEqual(['--type=json', 'text']);
    expect(wayBack(world).text).toContain('rolls out like a new one');
    world.temporal.summary('v1').lastCurrentAt = world.now - 10 * MINUTE;
    expect(wayBack(world.run(MINUTE)).text).toContain('as soon as its pods are ready');
    expect(wayBack(manual(world)).text).toContain('promote by hand');
  });

  test('with no good one, there is no command', () => {
    expect(outline(stepsOf(settled(), 'v1', 'none'))).toEqual(['text']);
  });
});

describe('a Manual rollout', () => {
  test('can be ramped by the steps of its spec, promoted, or handed back', () => {
    const world = manual(withCandidate());
    const rest = ['set-current-version --build-id v2', 'strategy:Progressive'];
    expect(outline(world.view.manualSteps)).toEqual([
      'unset',
      'set-ramping-version --build-id v2 --percentage 10',
      ...rest,
    ]);
    world.temporal.routing.managerIdentity = null;
    expect(outline(ramping(world).view.manualSteps)).toEqual([
      'set-ramping-version --build-id v2 --percentage 50',
      ...rest,
    ]);
    world.resource.steps = [];
    expect(outline(world.run().view.manualSteps)).toEqual([rest[0], 'strategy:AllAtOnce']);
    world.temporal.promote('v2');
    expect(world.run().view.manualSteps).toBeUndefined();
  });

  test.each([
    ['ramped', (temporal) => temporal.ramp('v2', 50), (temporal) => temporal.ramp('v2', 0)],
    ['was current', (temporal) => temporal.promote('v2'), (temporal) => temporal.promote('v1')],
  ])('the rest of the way back outlasts the finding about a bad build that %s', (_, give, takeAway) => {
    const world = withCandidate({}, busy({}, SECOND, failsOnV2));
    give(world.temporal);
    takeAway(manual(world.run(MINUTE)).temporal);
    world.run(5 * MINUTE);
    expect(world.view.findings.map(({ rule }) => rule)).not.toContain('WorkflowsFailing');
    expect(outline(world.view.manualSteps)).toEqual(['--type=json', 'strategy:Progressive', 'update-options']);
  });

  test('a build that is worse is not offered for promotion, for a rollback or to take runs', () => {
    const world = manual(withDraining(withCandidate()));
    expect(outline(stepsOf(world))).toContain('set-current-version --build-id v1');
    expect(outline(stepsOf(calledWorse(world, 'v1')))).toEqual(['text']);

    const failing = busy({}, SECOND, failsOnV2);
    withDraining(withCandidate({}, failing)).run(MINUTE);
    expect(failing.view.comparison.verdict).toBe('worse');
    expect(outline(failing.version('v1').pinned.nextSteps)).toEqual(['list']);

    const held = calledWorse(manual(withCandidate()), 'v2');
    expect(outline(held.view.manualSteps).join()).not.toMatch(/set-\w+-version/);
    expect(held.view.rollout.next).toMatchObject({
      label: 'Held',
      sentence: 'It does worse, and should not be promoted',
    });
  });

  test.each([
    ['the controller drives it', (world) => Object.assign(world.resource, { strategy: 'Progressive' })],
    ['its gate runs', (world) => world.build('v2').gate()],
    ['its gate has failed', (world) => world.build('v2').gate({ status: 'Failed' })],
    ['its workers are dead', (world) => world.build('v2').crashLoop()],
    ['it has not registered', (world) => world.deploy('v3')],
  ])('has no commands while %s', (_, change) => {
    const world = manual(withCandidate());
    change(world);
    expect(world.run().view.manualSteps).toBeUndefined();
  });
});

describe('the runs of a draining version', () => {
  const freeing = (world) => world.run().version('v1').pinned.nextSteps;

  test('can be pinned to the current build', () => {
    const [, move] = freeing(withDraining());
    expect(move.command).toContain(
      '--versioning-override-behavior pinned --versioning-override-deployment-name shop/orders --versioning-override-build-id v2 ',
    );
    expect(move.command).toContain('shop/orders:v1');
  });

  test.each([
    ['that has no workers', (world) => world.build('v2').crashLoop()],
    ['that is being rolled back', (world) => world.deploy('v1')],
  ])('are not moved to a build %s', (_, change) => {
    const world = withDraining();
    change(world);
    expect(outline(freeing(world))).toEqual(['list']);
  });
});
