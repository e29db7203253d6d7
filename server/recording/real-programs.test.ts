// One run of the lab's story under the real controller and KEDA. docs/contributing.md says how to remake it.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { iso } from '@/lib/format/time';
import { defaultSettings } from '@/lib/settings/settings';
import type { DeploymentView, TimelineEvent } from '@/lib/views';
import { silentLog } from '../monitor/testing/rig';
import { framesOf } from './read';
import { startReplay } from './replay';

const text = gunzipSync(readFileSync(join(import.meta.dirname, 'real-programs.jsonl.gz'))).toString();
const played = new Map<string, { view: DeploymentView; events: TimelineEvent[] }>();
/** By deployment, every step that Temporal's own replies date. */
const temporalSteps = new Map<string, Set<string>>();
let platformFindings: unknown[];

async function readTemporalSteps(path: string): Promise<void> {
  for await (const frame of framesOf(path, Infinity, 0)) {
    const routing = 'deployment' in frame && frame.deployment.temporal?.routing;
    if (!routing) continue;
    const { name } = frame.deployment.ref;
    const steps = temporalSteps.get(name) ?? new Set();
    temporalSteps.set(name, steps);
    if (routing.ramping) steps.add(`${iso(routing.rampChangedAt)} ${routing.ramping} ramping`);
    for (const { buildId, lastCurrentAt, lastDeactivatedAt, drainedAt } of routing.versions) {
      const times = { current: lastCurrentAt, draining: lastDeactivatedAt, deprecated: drainedAt };
      for (const [kind, at] of Object.entries(times)) if (at) steps.add(`${iso(at)} ${buildId} ${kind}`);
    }
  }
}

beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), 'rollcall-test-'));
  const path = join(folder, 'recording.jsonl');
  try {
    writeFileSync(path, text);
    await readTemporalSteps(path);
    const { dashboard, stop } = await startReplay(
      path,
      false,
      { settings: defaultSettings, publicUrl: null },
      silentLog,
    );
    for (const { cluster, namespace, name } of dashboard.fleet().deployments) {
      const ref = { cluster, namespace, name };
      played.set(name, { view: await dashboard.deployment(ref), events: (await dashboard.timeline(ref)).events });
    }
    platformFindings = dashboard.status().findings;
    await stop();
  } finally {
    rmSync(folder, { recursive: true });
  }
}, 120_000);

const ramp = ['pending', 'ramping 10', 'ramping 50'];
const gates = (end: string): string[] => ['gate-started', 'gate-started', end, end];
const first = ['pending', 'current'];
const firstWithGates = ['pending', ...gates('gate-passed'), 'current'];

const story = [
  {
    name: 'order-fulfillment',
    ends: 'healthy complete',
    alarms: [],
    builds: {
      '2.10.1': [...first, 'draining', 'deprecated', 'scaled-down', 'pruned'],
      '2.10.2': [...ramp, 'current'],
    },
  },
  {
    name: 'checkout-abandon',
    ends: 'critical complete',
    alarms: ['BacklogStalled', 'NoActivePollers', 'PodsCrashing'],
    builds: { '0.13.1': [...first, 'draining'], '0.13.2': [...ramp, 'current'] },
  },
  {
    name: 'charges',
    ends: 'critical ramping',
    alarms: ['WorkflowsFailing'],
    builds: { '1.0.0': first, '1.1.0': ramp },
  },
  {
    name: 'invoicer',
    ends: 'warning gate-failed',
    alarms: ['GateFailed', 'GateFailed'],
    builds: { '4.1.3': firstWithGates, '4.2.0': ['pending', ...gates('gate-failed')] },
  },
  {
    name: 'notifier',
    ends: 'healthy ramping',
    alarms: [],
    builds: { '5.6.2': firstWithGates, '5.7.0': ['pending', ...gates('gate-passed'), 'ramping 10', 'ramping 50'] },
  },
  { name: 'nightly', ends: 'idle complete', alarms: [], builds: { '3.0.4': first } },
  { name: 'indexer', ends: 'healthy complete', alarms: [], builds: { '1.8.0': first } },
];

test.each(story)('$name ends $ends, and never raised another alarm', ({ name, ends, alarms }) => {
  const { view, events } = played.get(name);
  const rulesOf = (findings) => findings.flatMap(({ rule, severity }) => (severity === 'info' ? [] : rule)).sort();
  expect(`${view.health} ${view.rollout.state}`).toBe(ends);
  expect(rulesOf(view.findings)).toEqual(alarms);
  expect(rulesOf(events.filter(({ kind }) => kind === 'finding-opened'))).toEqual(alarms);
});

test.each(story)("the timeline of $name has each step once, at Temporal's own time", ({ name, builds }) => {
  const { events } = played.get(name);
  const steps = events.filter(({ kind }) => !/^(finding-|scaler-|registered|pollers-active)/.test(kind));
  const byTag = {};
  for (const { buildId, kind, percentage } of steps) {
    const tag = buildId?.split('-')[0];
    byTag[tag] = [...(byTag[tag] ?? []), percentage ? `${kind} ${percentage}` : kind];
  }
  expect(byTag).toEqual(builds);
  const routed = steps.filter(({ kind }) => ['ramping', 'current', 'draining', 'deprecated'].includes(kind));
  expect(new Set(routed.map(({ at, buildId, kind }) => `${at} ${buildId} ${kind}`))).toEqual(temporalSteps.get(name));
  expect(events.filter(({ approximate }) => approximate)).toEqual([]);
});

test('the causes are quoted, and KEDA recovers once a build has registered', () => {
  const said = (name: string): string => JSON.stringify(played.get(name).view.findings);
  expect(said('checkout-abandon')).toContain('(OOMKilled), memory limit 256Mi (512Mi in the previous build)');
  expect(said('charges')).toContain('column total_cents does not exist');
  expect(said('invoicer')).toContain('ledger schema 41 expected, found 40');
  expect(played.get('nightly').events.filter(({ kind }) => /^(scaler-|registered)/.test(kind))).toMatchObject([
    { kind: 'scaler-error', summary: expect.stringContaining('Version not found') },
    { kind: 'registered' },
    { kind: 'scaler-recovered' },
  ]);
  expect(platformFindings).toEqual([]);
});

test('the recording names no machine', () => {
  expect(new Set(text.match(/"host":\[?"[^"]*"/g))).toEqual(new Set(['"host":"lab-node"']));
  expect(text).not.toContain('rollcall-lab-');
});
