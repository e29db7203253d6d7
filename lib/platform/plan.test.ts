import { expect, test } from 'vitest';
import { releases } from '../releases/releases';
import { behavesSo, compareVersions } from '../releases/versions';
import { blind, controller, crashing, crdsOf, installed, judgeAt, managerPod, seen } from '../testing/platform';
import { upgradePlanSchema } from '../views/platform';
import { upgradePlan } from './plan';
import { suggestedTarget } from './upgrade-path';

const plan = (from, to, change = {}) => upgradePlan('prod', judgeAt(installed(from, change)).clusters[0], to);
const chartOf = ({ commands }) => /--version (\S+)/.exec(commands.join(' '))?.[1];
const outline = ({ steps }) => steps.map((step) => [step.kind, chartOf(step)].filter(Boolean).join(' '));
const text = (notes) => notes.map(({ summary }) => summary).join('\n');
const subchart = { certManager: seen({ namespace: 'system', release: 'twc', version: '1.18.0' }) };

test('1.9 to 1.12: a minor at a time, CRDs first, under the real release names', () => {
  const result = upgradePlanSchema.parse(plan('1.9.0', '1.12.0'));
  expect(outline(result).join(', ')).toBe(
    'prepare, crds 0.29.1, controller 0.29.1, crds 0.30.0, controller 0.30.0, crds 0.31.0, controller 0.31.0, check',
  );
  expect(result).toMatchObject({ from: '1.9.0', to: '1.12.0', blockers: [], unchecked: [] });
  expect(result.steps[0].commands[1]).toMatch(/> twc-values.yaml$/);
  expect(result.steps[1].summary).toContain('adds the ClusterConnection CRD');
  expect(result.steps.slice(1, 3).flatMap(({ commands }) => commands)).toEqual([
    'helm --kube-context prod -n system upgrade --install twc-crds oci://docker.io/temporalio/temporal-worker-controller-crds --version 0.29.1',
    'helm --kube-context prod -n system upgrade twc oci://docker.io/temporalio/temporal-worker-controller --version 0.29.1 --reset-values -f twc-values.yaml',
    'kubectl --context prod -n system rollout status deployment/twc-manager --timeout=5m',
  ]);
});

test('from an unstable chart: 0.20.0, the labels, then 0.22.0', () => {
  const result = plan('1.1.2', '1.5.1', { ...crdsOf('1.1.2', false), certManager: seen() });
  expect(outline(result).join(', ')).toBe(
    'prepare, controller 0.20.0, adopt, crds 0.22.0, controller 0.22.0, stop, crds 0.24.0, controller 0.24.0, check',
  );
  expect(text(result.steps)).toMatch(/webhook-server-cert\n.*adds the WorkerResourceTemplate CRD/);
});

test('the rebuild is announced before 1.6, and the rename follows 1.7', () => {
  expect(text(plan('1.5.2', '1.8.1').steps)).toMatch(
    /build ID.*\n.*0.25.0\n.*1.6.0.*\n.*WorkerDeployment and Connection CRDs\n.*1.7.0.*\nRename.*\n.*0.27.1/,
  );
  expect(text(plan('1.7.0', '1.9.0').steps)).not.toMatch(/build ID|Rename/);
});

test('the subchart matters only where it is, or may be, installed', () => {
  expect(text(plan('1.10.1', '1.11.0').steps)).not.toContain('cert-manager');
  expect(text(plan('1.10.1', '1.11.0', subchart).blockers)).toContain('subchart');
  expect(outline(plan('1.10.1', '1.11.0', subchart))).toEqual([
    'prepare',
    'stop',
    'crds 0.30.0',
    'controller 0.30.0',
    'stop',
    'check',
  ]);
  expect(plan('1.9.0', '1.10.1', subchart).blockers).toEqual([]);
  const unsure = plan('1.10.1', '1.11.0', { certManager: blind('forbidden') });
  expect([text(unsure.steps), text(unsure.unchecked), unsure.blockers]).toEqual([
    expect.stringContaining('If the values have certmanager.install'),
    expect.stringContaining('deployments.apps'),
    [],
  ]);
});

test('an upgrade begun in the wrong order is finished first', () => {
  const wrong = {
    ...crdsOf('1.3.1', false),
    controllers: [controller('1.5.1', { ready: 0 })],
    pods: seen(managerPod('1.5.1', crashing)),
  };
  expect(outline(plan('1.5.1', '1.5.1', wrong))).toEqual(['prepare', 'adopt', 'crds 0.24.0', 'controller', 'check']);
  expect(text(plan('1.5.1', '1.12.0', wrong).blockers)).toMatch(/WorkerResourceTemplate.*\n.*no ready pod/);
});

test.each([
  [
    'an old pod',
    { ...crdsOf('1.5.2'), pods: seen(managerPod('1.5.2'), managerPod('1.7.0', crashing)) },
    ['Expect', 'Install', 'Restart', 'Rename'],
  ],
  [
    'a 1.6 pod',
    { ...crdsOf('1.6.0'), pods: seen(managerPod('1.6.0'), managerPod('1.7.0', crashing)) },
    ['Install', 'Restart', 'Rename'],
  ],
  [
    'only old CRDs',
    { ...crdsOf('1.5.2'), pods: seen(managerPod('1.7.0', crashing)) },
    ['Expect', 'Install', 'Restart', 'Rename'],
  ],
  ['the right CRDs', { pods: seen(managerPod('1.5.2'), managerPod('1.7.0', crashing)) }, ['Expect', 'Wait', 'Rename']],
  [
    'no CRD',
    { served: seen(), definitions: seen(), pods: seen(managerPod('1.7.0', crashing)) },
    ['Install', 'Restart'],
  ],
])('a stuck upgrade to 1.7 with %s keeps its stops', (_, change, verbs) => {
  const { steps } = plan('1.7.0', '1.7.0', change);
  expect(steps.slice(1, -1).map(({ summary }) => summary.split(' ')[0])).toEqual(verbs);
});

test('missing CRDs of a release whose chart is unknown get a step with no command', () => {
  const { steps } = plan('1.16.0', '1.16.0', crdsOf('1.6.0'));
  expect(steps.filter(({ kind }) => kind === 'crds')).toMatchObject([{ commands: [], url: expect.any(String) }]);
});

test("beside a newer controller, the CRDs never go below that one's chart, and a retired one is passed over", () => {
  const beside = (version, ready) => ({
    controllers: [controller('1.12.0'), controller(version, { name: 'old', release: 'old', ready })],
  });
  const charts = (result) => outline(result).filter((step) => step.startsWith('crds'));
  expect(charts(plan('1.12.0', '1.12.0', beside('1.10.1', 1)))).toEqual(['crds 0.31.0']);
  expect(charts(plan('1.12.0', '1.11.0', beside('1.6.0', 1)))).toEqual(['crds 0.31.0']);
  expect(plan('1.12.0', '1.12.0', beside('1.6.0', 0))).toMatchObject({ from: '1.12.0', steps: [], blockers: [] });
});

test('a rollout blocks the rebuild, and an unmigrated deployment blocks what follows the rename', () => {
  const deployment = (name, state, more = {}) => ({
    cluster: 'prod',
    namespace: 'shop',
    name,
    deletedAt: null,
    rollout: { state },
    findings: [],
    ...more,
  });
  const fleet = [
    deployment('a', 'ramping'),
    deployment('b', 'complete'),
    deployment('c', 'gate', { cluster: 'other' }),
  ];
  const blockers = (from, to, deployments) =>
    text(upgradePlan('prod', judgeAt(installed(from)).clusters[0], to, undefined, deployments).blockers);
  expect(blockers('1.5.2', '1.6.0', fleet)).toMatch(/^A rollout is in progress in shop\/a\. /);
  expect(blockers('1.6.0', '1.8.1', fleet)).toBe('');
  const legacy = deployment('d', 'complete', { findings: [{ rule: 'LegacyKindUnmanaged' }] });
  expect(blockers('1.7.0', '1.9.0', [...fleet, legacy])).toMatch(
    /^Nothing manages 1 TemporalWorkerDeployment: shop\/d\. /,
  );
});

test.each([
  ['manager-identity', '1.3.1', '1.4.0'],
  ['optional-replicas', '1.4.0', '1.5.0'],
  ['renamed-kinds', '1.6.9', '1.7.0-rc.1'],
  ['quick-rollback', '1.8.1', '1.9.0'],
  ['deletes-version-first', '1.9.0', '1.10.0'],
  ['revives-draining', '1.10.1', '1.11.0'],
])('%s comes after %s, with %s, and stays', (behaviour, ...versions) => {
  expect([...versions, '2.0.0'].map((version) => behavesSo(version, behaviour))).toEqual([false, true, true]);
});

test('CRDs that are ahead of the controller are never taken back', () => {
  const { served, definitions } = crdsOf('1.8.1');
  const dated = definitions.items.map((each) => ({ ...each, fields: ['spec.rollout.gate.encoding'] }));
  expect(outline(plan('1.7.0', '1.9.0', { served, definitions: seen(...dated) }))).toEqual([
    'prepare',
    'controller 0.27.1',
    'crds 0.28.0',
    'controller 0.28.0',
    'check',
  ]);
});

test('a release whose chart is unknown gets no command', () => {
  const result = plan('1.12.0', '1.14.0');
  expect(outline(result)).toEqual(['prepare', 'controller', 'crds 0.33.0', 'controller 0.33.0', 'check']);
  expect(text(result.blockers)).toContain('does not know the chart version of 1.13.0');
});

test.each([
  ['1.12.0', '1.99.0', /does not know controller release 1.99.0/],
  ['1.9.0', '1.12.9', /does not know controller release 1.12.9/],
  ['1.9.0', '0.31.0', /version of a chart.*1.12.0/],
  ['1.17.0', '1.16.0', /does not know the running release, 1.17.0/],
  ['latest', '1.12.0', /does not know the running release, latest/],
  ['1.12.0', '1.11.0', /plans no downgrade.*history twc$/],
  ['1.7.0', '1.6.0', /undoes the rename/],
  ['1.1.0', '1.2.4', /unstable. Choose 1.3.1/],
])('from %s to %s there is no plan', (from, to, why) => {
  expect(plan(from, to)).toMatchObject({ steps: [], blockers: [{ summary: expect.stringMatching(why) }] });
});

test('the running version needs nothing, and no controller gives no plan', () => {
  expect(plan('1.12.0', 'v1.12')).toMatchObject({
    to: '1.12.0',
    summary: expect.stringContaining('already'),
    steps: [],
    blockers: [],
  });
  expect(text(plan('1.9.0', '1.12.0', { controllers: [] }).blockers)).toContain('sees no controller');
  expect(['1.5.1', '1.12.0', '1.13.0', '2.0.0'].map(suggestedTarget)).toEqual(['1.12.0', '1.12.0', '1.14.0', '2.0.0']);
});

test('between any two releases, no minor is skipped and no controller precedes its CRDs', () => {
  const stable = releases.filter(({ unstable }) => !unstable);
  for (const [index, from] of stable.entries()) {
    for (const to of stable.slice(index + 1)) {
      expect(compareVersions(from.version, to.version)).toBeLessThan(0);
      const { steps } = plan(from.version, to.version);
      const visited = [
        from.version,
        ...steps.filter(({ kind }) => kind === 'controller').map(({ release }) => release),
      ];
      const minors = visited.map((version) => Number(version.split('.')[1]));
      expect(visited.at(-1)).toBe(to.version);
      expect(minors.slice(1).every((minor, n) => minor - minors[n] <= 1)).toBe(true);
      const early = steps.filter(
        (step, n) => step.kind === 'controller' && chartOf(step) && chartOf(step) !== chartOf(steps[n - 1]),
      );
      expect(early).toEqual([]);
    }
  }
});
