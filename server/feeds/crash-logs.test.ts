import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../config/config';
import { startApi, until, watch } from '../kubernetes/testing/harness';
import { pod, workerDeployment, workload } from '../kubernetes/testing/manifests';
import { scratchFolder, silentLog } from '../monitor/testing/rig';
import { Recorder } from '../recording/recorder';
import { liveFeedMaker } from './live';

const ref = { cluster: 'test', namespace: 'shop', name: 'orders' };

async function record(crashLogs) {
  const owner = workerDeployment('orders');
  const status = (state, exitCode) => {
    const lastState = { terminated: { exitCode, message: 'Schema 41 expected', finishedAt: '2026-01-01T00:01:00Z' } };
    return { containerStatuses: [{ name: 'worker', restartCount: 3, state, lastState }] };
  };
  const api = await startApi(
    owner,
    workload(owner, 'orders-v1', 'v1'),
    pod(owner, 'orders-v1-looping', 'v1', status({ waiting: { reason: 'CrashLoopBackOff' } }, 1)),
    pod(owner, 'orders-v1-recovered', 'v1', status({ running: { startedAt: '2026-01-01T00:02:00Z' } }, 2)),
  );
  api.intercept = ({ plural }, response) => plural === 'log' && Boolean(response.end('dial redis://a:hunter2@cache\n'));
  const config = { ...loadConfig({}, {}), crashLogs };
  const path = join(scratchFolder(), 'recording.jsonl');
  const recorder = new Recorder(path, ['test'], config.settings, silentLog);
  const feed = recorder.tap(liveFeedMaker(config, 1, silentLog)((await watch(api)).source));
  const logsAsked = () => api.requests.filter(({ plural }) => plural === 'log').map(({ url }) => url.pathname);
  return { feed, logsAsked, recorded: () => readFileSync(path, 'utf8') };
}

test('with the flag, an observation waits for no log, and then holds that of the container that crashes', async () => {
  const { feed, logsAsked, recorded } = await record(true);
  const crashLogs = () => feed.observe(ref).kubernetes.crashLogs;
  expect(crashLogs()).toEqual([{ group: 'v1', container: 'worker', exitCode: 1, run: null, problem: null }]);
  await until(() => expect(crashLogs()[0].run?.quote).toBe('Schema 41 expected'));
  expect(logsAsked()).toEqual(['/api/v1/namespaces/shop/pods/orders-v1-looping/log']);
  expect(recorded()).toContain('dial redis://a:***@cache');
});

test('without the flag, not even a recording holds the termination message', async () => {
  const { feed, logsAsked, recorded } = await record(false);
  expect(feed.observe(ref).kubernetes.crashLogs).toBeUndefined();
  expect(recorded()).toContain('CrashLoopBackOff');
  expect(recorded()).not.toContain('Schema 41');
  expect(logsAsked()).toEqual([]);
});
