import { describe, expect, test } from 'vitest';
import { gauges } from '../alerts/gauges';
import { recentTransitions } from '../alerts/transitions';
import { assess } from '../assess';
import { MINUTE, SECOND } from '../format/time';
import { summarise } from '../present/summary';
import { summariseDeploymentPage } from '../share/page-summary';
import { printCheck } from '../terminal/print';
import { command } from '../testing/command';
import { crashLog } from '../testing/crash-logs';
import { START } from '../testing/objects';
import { controller, crashing, installed, judgeAt, managerPod, seen } from '../testing/platform';
import { settled } from '../testing/world';
import { controllerGroup } from './crashes';

const WORDS = 'FATAL: password authentication failed for user "cart"';
const forbidden = { reason: 'forbidden', detail: 'cannot get resource "pods/log"' };

function crashed(logs) {
  const world = settled().run();
  world.crashLogs = logs;
  world.build('v1').crashLoop();
  return world.run();
}

const told = () => crashed([crashLog(`connecting\n${WORDS}\n`, START)]);
const crashIn = ({ findings }) => findings.find(({ rule }) => rule === 'PodsCrashing').crash;

describe("a crash's words", () => {
  test('are on the finding, in the incident summary and in check', () => {
    const world = told();
    expect(crashIn(world.view)).toMatchObject({ quote: WORDS, output: { lines: ['connecting', WORDS] }, unread: null });
    expect(summariseDeploymentPage(world.view).facts.find(({ term }) => term === 'Cause').text).toContain(WORDS);
    expect(printCheck(command(world).check().report)).toContain(`Last words: ${WORDS}`);
  });

  test('reach no metric, Kubernetes Event or timeline, and a row has only the quote', () => {
    const world = told();
    const assessment = assess(world.observe(), null, world.settings, world.now);
    const { view } = world;
    const status = { now: view.assessedAt, listing: 'synced', sources: [], findings: [], historyProblem: null };
    const outlets = [gauges({ status, deployments: [view] }), recentTransitions(assessment), assessment.events];
    for (const outlet of outlets) expect(JSON.stringify(outlet)).toContain('NoActivePollers');
    expect(JSON.stringify(outlets)).not.toContain('authentication');
    expect(crashIn(summarise(view))).toMatchObject({ quote: WORDS, output: { lineCount: 2 } });
    expect(JSON.stringify(summarise(view))).not.toContain('connecting');
  });

  test.each([
    ['off', undefined],
    ['pending', [crashLog('', START, { run: null })]],
    ['forbidden', [crashLog('', START, { run: null, problem: forbidden })]],
  ])('change no verdict while they are %s', (reason, logs) => {
    const { view } = crashed(logs);
    const verdicts = ({ health, verdict, findings }) => [health, verdict, findings.map(({ severity }) => severity)];
    expect(crashIn(view)).toMatchObject({ quote: null, output: null, unread: { reason } });
    expect(verdicts(view)).toEqual(verdicts(told().view));
  });

  test('are awaited by check, but not for long', () => {
    const world = crashed([crashLog('', START, { run: null })]);
    const run = command(world);
    expect(run.check().awaited).toEqual(["Reading a crashed container's log"]);
    world.run(15 * SECOND);
    expect(run.check()).toMatchObject({ awaited: [], report: { result: 'critical', doubts: [] } });
  });

  test('stay until a crash says something else', () => {
    const world = crashed([crashLog('Error: read 10.0.0.4:51234: reset\n', START)]);
    const first = crashIn(world.view);
    for (const change of [{}, { run: null }, { run: null, problem: forbidden }]) {
      world.crashLogs = [crashLog('Error: read 10.0.0.4:40012: reset\n', world.now, change)];
      expect(crashIn(world.run().view)).toEqual(first);
    }
    world.crashLogs = [crashLog(WORDS, world.now)];
    expect(crashIn(world.run().view).quote).toBe(WORDS);
  });

  test('are not given to a crash of another kind', () => {
    const world = told();
    world.build('v1').crashLoop(137, 'OOMKilled');
    expect(crashIn(world.run().view)).toMatchObject({ exitCode: 137, quote: null, output: null });
  });

  test('are not given to a crash that begins after theirs has ended', () => {
    const world = told();
    const { id } = world.finding('PodsCrashing');
    world.build('v1').start();
    world.run(world.settings.startupGraceMs + 10 * SECOND);
    expect(world.finding('PodsCrashing')).toBeUndefined();
    world.crashLogs = [crashLog('', world.now, { run: null, problem: forbidden })];
    world.build('v1').crashLoop();
    expect(world.run().finding('PodsCrashing')).toMatchObject({ id, crash: { quote: null, unread: forbidden } });
  });

  test('go when Rollcall starts without the flag', () => {
    const world = told().stopRollcall();
    world.crashLogs = undefined;
    expect(crashIn(world.startRollcall().view)).toMatchObject({ output: null, unread: { reason: 'off' } });
  });

  test("are the controller's too", () => {
    const pod = managerPod('1.12.0', crashing);
    const observation = {
      ...installed('1.12.0', { controllers: [controller('1.12.0', { ready: 0 })], pods: seen(pod) }),
      crashLogs: [crashLog('panic: no identity\n', START, { group: controllerGroup(pod), container: 'manager' })],
    };
    const { findings } = judgeAt(observation, MINUTE, judgeAt(observation).memory);
    expect(findings).toMatchObject([{ rule: 'ControllerDown', crash: { quote: 'panic: no identity' } }]);
  });
});
