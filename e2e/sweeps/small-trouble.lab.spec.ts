import { expect } from '@playwright/test';
import { thresholds } from '@/lib/settings/thresholds';
import { startDashboard } from '../lab/index';
import { getText, statusOf, timelineOf, untilHealth, viewOf } from '../support/api';
import { test } from '../support/lab-test';
import { unfold } from '../support/locators';
import { alarmsIn, recordStream } from '../support/stream-recorder';
import { slowTimings } from '../support/timings';

async function watch(lab, apps) {
  const dashboard = await startDashboard(lab, {
    flags: [...slowTimings, '--poll-interval', '2s', '--startup-grace', '1s'],
  });
  for (const app of apps) await untilHealth(dashboard, app, 'healthy');
  const stream = await recordStream(dashboard);
  lab.onStop(stream.stop);
  return { dashboard, stream };
}

test('deleting a namespace is no outage', async ({ lab }) => {
  const app = await lab.createDeployment({ namespace: 'leaving', name: 'orders' });
  const build = await app.release('1');
  const { dashboard, stream } = await watch(lab, [app]);
  const resource = app.resource();
  // Kubernetes deletes the rest only when it finds the pods gone. The finalizer stands for a long termination grace.
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace: 'leaving', name: app.workers(build).podNames()[0] },
  };
  await lab.kube.patch(pod, { metadata: { finalizers: ['lab.example/wait'] } });
  await lab.kubectl('delete', 'namespace', 'leaving', '--wait=false');

  const queue = async () => (await viewOf(dashboard, app)).versions[0].taskQueues[0];
  await expect.poll(queue).toMatchObject({ livePollers: 0 });
  const confirmedAt = Date.now() + thresholds.confirmSilenceMs;
  await expect.poll(async () => Date.parse((await queue()).readAt)).toBeGreaterThan(confirmedAt);
  await lab.kube.patch(pod, { metadata: { finalizers: null } });
  await expect.poll(async () => (await lab.kube.get(resource)).metadata.deletionTimestamp).toBeDefined();
  await lab.kube.patch(resource, { metadata: { finalizers: null } });
  await expect.poll(async () => (await viewOf(dashboard, app)).deletedAt).not.toBeNull();
  expect([...stream.alarms(), ...alarmsIn(await timelineOf(dashboard, app))]).toEqual([]);
});

test('a WorkerDeployment with a dot in its name concerns itself alone', async ({ lab, open }) => {
  const sound = await lab.createDeployment({ namespace: 'shop', name: 'orders' });
  await sound.release('1');
  const { dashboard, stream } = await watch(lab, [sound]);
  const { apiVersion, kind, spec } = await lab.kube.get(sound.resource());
  await lab.kube.apply({ apiVersion, kind, metadata: { namespace: 'shop', name: 'orders.v2' }, spec });

  const page = await open(dashboard.url);
  const card = page.locator('article[data-rule=SourceUnavailable]', { hasText: 'Cannot read shop/orders.v2' });
  await unfold(card);
  await expect(card).toContainText("Temporal allows no dot in a deployment's name");
  await expect(page.getByRole('banner')).not.toContainText('unreadable');
  await untilHealth(dashboard, sound, 'healthy');
  const { findings } = await statusOf(dashboard);
  expect(findings).toContainEqual(expect.objectContaining({ affects: ['shop/orders.v2'] }));
  expect(await getText(dashboard, '/metrics')).toMatch(/^rollcall_source_up\{.*system="temporal".*\} 1$/m);
  expect(stream.text()).not.toMatch(/"state":"failed"[^}]*cannot contain/);
});
