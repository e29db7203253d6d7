import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findActivity } from '@/lib/activity/find';
import { pastRollouts } from '@/lib/report/rollouts';
import { defaultSettings } from '@/lib/settings/settings';
import { findVerdict } from '@/lib/share/lookup';
import { silentLog } from '../monitor/testing/rig';
import { startReplay } from './replay';

test("the demo's activity has every rollout and problem, and each link shows its entry", async () => {
  const config = { settings: defaultSettings, publicUrl: null };
  const { dashboard, stop } = await startReplay(join(import.meta.dirname, 'demo.jsonl'), false, config, silentLog);
  onTestFinished(stop);
  const { entries, totals, unwatched } = await findActivity(dashboard, new URLSearchParams());
  const timelines = await Promise.all(dashboard.fleet().deployments.map((ref) => dashboard.timeline(ref)));
  const events = timelines.flatMap((timeline) => timeline.events);
  expect(totals.rollouts).toBe(timelines.flatMap((timeline) => pastRollouts(timeline.events)).length);
  expect(totals.incidents).toBeGreaterThan(1);
  const gaps = events.filter(({ kind }) => kind === 'not-watching');
  expect(new Set(unwatched.map(({ reason }) => reason))).toEqual(new Set(gaps.map(({ reason }) => reason)));
  for (const { at, buildId } of events.filter(
    ({ kind, severity }) => kind === 'finding-opened' && severity !== 'info',
  )) {
    const covering = entries.filter((each) => each.rule && each.startedAt <= at && (each.endedAt ?? at) >= at);
    expect(covering.map((each) => each.buildId)).toContain(buildId);
  }
  for (const { url, cluster, namespace, name, buildId, rule, cause, state } of entries) {
    const target = { cluster, namespace, name, buildId };
    const { deployment } = await findVerdict(dashboard, target, new URL(url, 'http://rollcall.test').searchParams);
    const rules = deployment.findings.map((finding) => finding.rule);
    expect(rules).toEqual(expect.arrayContaining([rule, cause?.rule].filter(Boolean)));
    if (state === 'promoted') expect(deployment.rollout.current).toBe(buildId);
  }
});
