import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { foldCards } from '../findings/cards';
import { MINUTE } from '../format/time';
import { problemKinds, watchKinds } from '../observation';
import { platformRules } from '../rules';
import { defaultSettings } from '../settings/settings';
import { START } from '../testing/objects';
import { settled } from '../testing/world';
import { assessCluster } from './cluster';

const problem = (kind, sinceAt = START) => ({ kind, detail: 'its own words', sinceAt });
const failed = (kind) => ({ coverage: 'failed', problem: problem(kind) });
const everyWatch = (change) => Object.fromEntries(watchKinds.map((kind) => [kind, change]));

function judge({ watches = {}, temporal = [{}] }, afterMs = 0, previous = []) {
  const good = { lastGoodAt: START, problem: null };
  const site = { hostPort: 'frontend.temporal:7233', address: 'frontend.temporal:7233', namespace: 'default' };
  const observation = {
    cluster: 'prod',
    context: 'prod',
    server: 'https://prod.example',
    watches: watchKinds.map((kind) => ({
      kind,
      resource: kind,
      namespace: null,
      coverage: 'synced',
      ...good,
      ...watches[kind],
    })),
    temporal: temporal.map((change, n) => ({
      key: `${n}`,
      ...site,
      ...good,
      stretch: 1,
      callsPerSecond: 1,
      deployments: [`shop/d${n}`],
      ...change,
    })),
  };
  return assessCluster(observation, JSON.parse(JSON.stringify(previous)), defaultSettings, START + afterMs);
}

test.each(platformRules.map(({ id }) => id))('%s has its cases here or beside its rule', (id) => {
  const beside = readdirSync(new URL('../rules', import.meta.url)).filter((file) => file.endsWith('.test.ts'));
  const files = ['cluster.test.ts', ...beside.map((file) => `../rules/${file}`)];
  expect(files.some((file) => readFileSync(new URL(file, import.meta.url), 'utf8').includes(id))).toBe(true);
});

describe('SourceUnavailable', () => {
  const temporalSays = {
    refused: /refused.*--temporal-address prod\/frontend.temporal:7233=HOST:PORT/,
    dns: /does not resolve.*-n temporal port-forward service\/frontend 7233:7233/,
    tls: /TLS handshake.*Secret/,
    timeout: /does not answer.*--temporal-address/,
    credentials: /credentials do not work.*Secret/,
    forbidden: /forbidden.*Secret/,
    'rate-limited': /rate-limiting.*--poll-interval/,
    'clock-skew': /"The clock of Temporal.*NTP/,
    other: /answers with an error/,
  };

  // A namespace that does not exist is TemporalNamespaceMissing.
  test.each(problemKinds.filter((kind) => kind !== 'not-found'))(
    'Temporal, %s: info, a warning after two minutes, then cleared',
    (kind) => {
      const broken = { temporal: [{ problem: problem(kind) }] };
      const first = judge(broken);
      expect(first.findings).toMatchObject([{ rule: 'SourceUnavailable', severity: 'info', affects: ['shop/d0'] }]);
      expect(JSON.stringify(first.findings)).toMatch(temporalSays[kind]);
      expect(judge(broken, 2 * MINUTE - 1, first.memory).findings[0].severity).toBe('info');
      const later = judge(broken, 2 * MINUTE, first.memory);
      expect(later.findings).toMatchObject([{ id: first.findings[0].id, severity: 'warning' }]);
      expect(judge({}, 3 * MINUTE, later.memory).findings).toEqual([]);
    },
  );

  test.each([
    ['an unreachable server', everyWatch(failed('refused')), 'failed', /Cannot read Kubernetes at .*--kubeconfig/],
    ['an expired login', everyWatch(failed('credentials')), 'failed', /Sign in/],
    ['a forbidden list', { workerDeployments: failed('forbidden') }, 'forbidden', /--namespace.*auth can-i watch/],
    ['forbidden pods', { pods: failed('forbidden') }, 'synced', /Grant get, list and watch on pods/],
  ])('Kubernetes, %s', (_, watches, listing, says) => {
    const result = judge({ watches }, 2 * MINUTE);
    expect(result).toMatchObject({ listing, findings: [{ severity: 'warning' }] });
    expect(JSON.stringify(result.findings)).toMatch(says);
  });

  test.each([
    ['no KEDA', { scaledObjects: { coverage: 'absent' } }, []],
    ['a controller that we may not read', { controllers: failed('forbidden') }, []],
    ['watches that are loading', everyWatch({ coverage: 'loading' }), []],
    ['forbidden Events', { events: failed('forbidden') }, ['info']],
  ])('never a warning: %s', (_, watches, severities) => {
    expect(judge({ watches }, 10 * MINUTE).findings.map(({ severity }) => severity)).toEqual(severities);
  });

  test('a restart of Rollcall in mid-outage keeps the finding and its severity', () => {
    const before = judge({ temporal: [{ problem: problem('refused') }] }, 0);
    const loading = judge({ watches: everyWatch({ coverage: 'loading' }), temporal: [] }, 4 * MINUTE, before.memory);
    expect(loading.findings).toMatchObject([{ stale: true }]);
    const after = judge(
      { temporal: [{ problem: problem('refused', START + 4 * MINUTE) }] },
      4 * MINUTE,
      loading.memory,
    );
    expect(after.findings).toMatchObject([{ id: before.findings[0].id, severity: 'warning', stale: false }]);
  });

  test('one Temporal behind two namespaces is one card', () => {
    const { findings } = judge({
      temporal: ['a', 'b'].map((namespace) => ({ namespace, problem: problem('refused') })),
    });
    expect([findings.length, foldCards(findings).length]).toEqual([2, 1]);
  });

  test.each([
    ['shop/a.b', 'other', /no dot in a deployment's name/],
    ['shop/a', 'rate-limited', /while it is busy.*worker deployment describe --name shop\/a/],
  ])('%s alone cannot be read (%s): the finding names it, and the source is up', (deployment, kind, says) => {
    const source = { deployments: ['shop/sound', deployment], ownProblems: [{ ...problem(kind), deployment }] };
    const { findings, sources } = judge({ temporal: [source] });
    expect(findings).toMatchObject([{ severity: 'info', affects: [deployment] }]);
    expect(findings[0].summary).toContain(`Cannot read ${deployment} in Temporal`);
    expect(JSON.stringify(findings)).toMatch(says);
    expect(sources.filter(({ state }) => state !== 'up')).toEqual([]);
  });

  test('it leaves a deployment unknown, not warning', () => {
    const world = Object.assign(settled(), { temporalDown: true }).run(3 * MINUTE);
    expect(world.view).toMatchObject({ health: 'unknown', blind: 'Temporal refuses the connection', findings: [] });
    expect(world.view.workersHealthy.reason).toBe('PollerStatusUnknown');
  });
});

describe('the list of deployments', () => {
  const states = {
    synced: {},
    absent: { coverage: 'absent' },
    loading: { coverage: 'loading' },
    forbidden: failed('forbidden'),
    failed: failed('timeout'),
  };

  test.each([
    ['synced', 'absent', 'synced'],
    ['absent', 'synced', 'synced'],
    ['absent', 'absent', 'absent'],
    ['synced', 'forbidden', 'synced'],
    ['absent', 'forbidden', 'forbidden'],
    ['forbidden', 'synced', 'forbidden'],
    ['synced', 'loading', 'loading'],
    ['synced', 'failed', 'failed'],
  ])('with the new kind %s and the legacy kind %s is %s', (current, legacy, listing) => {
    expect(judge({ watches: { workerDeployments: states[current], legacyDeployments: states[legacy] } }).listing).toBe(
      listing,
    );
  });
});

test.each([
  ['TemporalNamespaceMissing', { problem: problem('not-found') }],
  [
    'CertificateExpiring',
    { access: { connections: [], credentialsFrom: 'connection', certificate: { holder: 'shop/tls', endsAt: START } } },
  ],
])('%s goes stale, and does not close, when its connection fails for another reason', (rule, source) => {
  const open = judge({ temporal: [source] }, MINUTE, judge({ temporal: [source] }).memory);
  const blind = judge({ temporal: [{ problem: problem('refused') }] }, 2 * MINUTE, open.memory);
  expect(blind.findings).toContainEqual(expect.objectContaining({ rule, stale: true }));
  expect(judge({}, 3 * MINUTE, blind.memory).findings).toEqual([]);
});
