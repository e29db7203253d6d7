import { describe, expect, test } from 'vitest';
import { joinClusters } from '../assess/cluster';
import { foldCards } from '../findings/cards';
import { MINUTE } from '../format/time';
import { clusterFingerprint } from '../history/moments';
import { frozenClusters } from '../platform/frozen';
import { parts } from '../platform/visibility';
import { START } from '../testing/objects';
import { blind, controller, crashing, crdsOf, installed, judgeAt, managerPod, seen } from '../testing/platform';
import { withCandidate } from '../testing/stories';
import { World } from '../testing/world';

const held = (observation) => judgeAt(observation, MINUTE, judgeAt(observation).memory);
const rulesOf = ({ findings }) => findings.map(({ rule, severity }) => `${severity} ${rule}`);
const waiting = (reason) => ({ startedAt: null, waiting: { reason, message: null } });
const down = (version, container, change = {}) =>
  installed(version, {
    controllers: [controller(version, { ready: 0 })],
    pods: seen(managerPod(version, container)),
    ...change,
  });
const unwatched = (observation) => {
  const { items: _, ...failure } = blind('refused');
  return { ...observation, watches: observation.watches.map((watch) => ({ ...watch, ...failure })) };
};
const webhook = {
  name: 'twc-wrt',
  namespace: 'system',
  resources: ['workerresourcetemplates'],
  hasCaBundle: false,
  failsClosed: true,
  caFrom: 'system/twc-serving-cert',
};

describe('ControllerDown', () => {
  const noCertificate = {
    namespace: 'system',
    pod: 'twc-manager-1.12.0',
    message: 'MountVolume.SetUp failed for volume "cert" : secret "webhook-server-cert" not found',
    lastAt: START,
  };

  test.each([
    [
      'a crash loop',
      down('1.12.0', crashing),
      /container manager exits with code 1.*logs deployment\/twc-manager -c manager --previous/,
    ],
    [
      'a missing image',
      down('1.12.0', waiting('ImagePullBackOff')),
      /cannot pull temporalio\/temporal-worker-controller:v1.12.0/,
    ],
    [
      'a missing certificate',
      down('1.12.0', waiting('ContainerCreating'), { mountFailures: seen(noCertificate) }),
      /webhook certificate, Secret webhook-server-cert, is missing/,
    ],
    [
      'unreadable Events',
      down('1.12.0', waiting('ContainerCreating'), { mountFailures: blind('forbidden') }),
      /Without Secret webhook-server-cert/,
    ],
    ['no pods', down('1.12.0', {}, { pods: seen() }), /scaled to zero/],
    ['unreadable pods', down('1.12.0', {}, { pods: blind('forbidden') }), /needs list and watch on pods in system/],
    [
      'a crash loop that is ready for a moment',
      installed('1.12.0', { pods: seen(managerPod('1.12.0', crashing)) }),
      /exits with code 1/,
    ],
  ])('%s', (_, observation, says) => {
    expect(judgeAt(observation).findings).toEqual([]);
    expect(frozenClusters(judgeAt(observation))).toEqual([{ cluster: 'prod', namespaces: [], stale: false }]);
    const result = held(observation);
    expect(rulesOf(result)).toEqual(['critical ControllerDown']);
    expect(JSON.stringify(result.findings)).toMatch(says);
    expect(result.findings[0].impact).toMatch(/Every status is frozen.*Workers keep polling/);
    const mended = judgeAt(installed('1.12.0'), 2 * MINUTE, result.memory);
    expect([mended.findings, frozenClusters(mended)]).toEqual([[], []]);
  });

  test('it affects only the namespaces that the controller watches', () => {
    const observation = {
      ...down('1.12.0', crashing, { controllers: [controller('1.12.0', { ready: 0, watchNamespaces: ['shop'] })] }),
      temporal: [{ deployments: ['shop/orders', 'shopping/cart'], lastGoodAt: START, problem: null }],
    };
    expect(held(observation).findings).toMatchObject([{ affects: ['shop/orders'] }]);
    expect(frozenClusters(held(observation))).toMatchObject([{ namespaces: ['shop'] }]);
  });

  test('beside a controller that does its work, it freezes nothing', () => {
    const idle = controller('1.12.0', { name: 'old-manager', release: 'old', ready: 0 });
    const result = held(installed('1.12.0', { controllers: [idle, controller('1.12.0')] }));
    expect(result.findings).toMatchObject([{ severity: 'warning', affects: [] }]);
    expect(frozenClusters(result)).toEqual([]);
  });

  test.each([
    ['RolloutStalled', withCandidate],
    ['NotReconciled', () => new World()],
  ])('%s for want of it joins its card', (rule, from) => {
    const world = from();
    world.controllers[0].ready = 0;
    const symptom = world.run(3 * MINUTE).finding(rule);
    expect(foldCards([symptom, ...held(down('1.12.0', crashing)).findings])).toMatchObject([
      { lead: { rule: 'ControllerDown' }, related: [{ rule }] },
    ]);
  });
});

describe('CrdMissing', () => {
  const early = down('1.5.1', crashing, crdsOf('1.3.1', false));

  test('fires at once, and is one card with the crash loop that it causes', () => {
    expect(rulesOf(judgeAt(early))).toEqual(['critical CrdMissing']);
    const cards = foldCards(held(early).findings);
    expect(cards).toMatchObject([{ lead: { rule: 'ControllerDown' }, causes: [{ rule: 'CrdMissing' }], related: [] }]);
    const [{ summary, nextSteps }] = cards[0].causes;
    expect(cards[0].lead.nextSteps.slice(0, 3)).toEqual(nextSteps);
    expect(summary).toMatch(
      /WorkerResourceTemplate.*label the existing CRDs.*CRDs chart 0.24.0.*then start the controller/,
    );
    expect(nextSteps.map(({ command }) => command).join('\n')).toMatch(
      /label crd .* annotate crd .*\nhelm .*-crds --version 0.24.0\n.*rollout restart/,
    );
    expect(judgeAt(installed('1.5.1'), 2 * MINUTE, held(early).memory).findings).toEqual([]);
  });

  test('while old pods stay ready, the upgrade is stuck and nothing is frozen', () => {
    const result = held(
      installed('1.5.1', { ...crdsOf('1.4.0'), pods: seen(managerPod('1.4.0'), managerPod('1.5.1', crashing)) }),
    );
    expect(result.findings).toMatchObject([
      { rule: 'CrdMissing', impact: expect.stringContaining('Pods of 1.4.0 still') },
    ]);
    expect(result.findings[0].summary).not.toContain('label');
    expect(frozenClusters(result)).toEqual([]);
  });

  test.each(['1.13.0', '1.15.0', '1.16.0', '1.42.1'])(
    '%s over old CRDs names them, and no chart version',
    (version) => {
      const { findings, clusters } = judgeAt(down(version, crashing, crdsOf('1.6.0')));
      expect(findings).toMatchObject([
        { summary: expect.stringMatching(/WorkerDeployment and Connection CRDs.*CRDs chart,/) },
      ]);
      expect(JSON.stringify(findings)).not.toContain('--version');
      expect(clusters[0].crds.find(({ kind }) => kind === 'ClusterConnection').needed).toBeNull();
    },
  );

  test('an old release needs nothing at zero replicas, and never takes the CRDs below a newer one', () => {
    const beside = (version, ready) =>
      judgeAt(
        installed(version, {
          controllers: [controller(version), controller('1.6.0', { name: 'old', release: 'old', ready })],
        }),
      );
    expect(beside('1.12.0', 0).findings).toEqual([]);
    expect(beside('1.12.0', 0).clusters[0].crds.filter(({ needed, served }) => needed && !served)).toEqual([]);
    expect(beside('1.12.0', 1).findings[0].summary).toContain('CRDs chart 0.31.0');
    expect(JSON.stringify(beside('1.16.0', 1).findings[0])).not.toContain('--version');
  });

  test('it never suggests a CRDs chart older than what is installed', () => {
    expect(held(installed('1.8.1', crdsOf('1.12.0'))).findings[0].summary).toMatch(
      /TemporalWorkerDeployment.*chart 0.29.0/,
    );
  });

  test.each([
    ['1.10.0', ['shop'], true],
    ['1.10.1', [], true],
    ['1.10.1', ['shop'], false],
    ['1.12.7', [], true],
    ['1.12.0', undefined, false],
    ['1.16.0', [], false],
    ['latest', [], false],
  ])('without ClusterConnection, %s watching %j: %s', (version, watchNamespaces, fires) => {
    const observation = installed(version, {
      ...crdsOf('1.9.0'),
      controllers: [controller(version, { watchNamespaces })],
    });
    expect(rulesOf(held(observation))).toEqual(fires ? ['critical CrdMissing'] : []);
  });
});

test('WebhookUntrusted waits for the injector, and clears with the CA bundle', () => {
  const observation = installed('1.12.0', { webhooks: seen(webhook, { ...webhook, name: 'twc-wd' }) });
  expect(judgeAt(observation).findings).toEqual([]);
  const { findings, memory } = held(observation);
  expect(foldCards(findings)).toMatchObject([
    { lead: { severity: 'warning', impact: expect.stringContaining('will be refused') } },
  ]);
  const mended = installed('1.12.0', { webhooks: seen({ ...webhook, hasCaBundle: true }) });
  expect(judgeAt(mended, 2 * MINUTE, memory).findings).toEqual([]);
});

test('going blind leaves each finding open, as stale', () => {
  const broken = down('1.5.1', crashing, { ...crdsOf('1.3.1'), webhooks: seen(webhook) });
  const before = held(broken);
  const after = judgeAt(
    unwatched(installed('1.5.1', { served: blind('refused'), webhooks: blind('refused') })),
    2 * MINUTE,
    before.memory,
  );
  expect(before.findings).toHaveLength(3);
  expect(after.findings).toEqual(before.findings.map((finding) => ({ ...finding, stale: true })));
  expect(frozenClusters(after)).toMatchObject([{ stale: true }]);
});

test.each([
  ['one restart', { pods: seen(managerPod('1.12.0', { restarts: 1, previousExit: crashing.previousExit })) }],
  ['one of two pods crashing', { pods: seen(managerPod('1.12.0'), managerPod('1.12.0', crashing)) }],
  ['no controller', { controllers: [], pods: seen(), served: seen() }],
  ['no permission for any part', Object.fromEntries(parts.map((part) => [part, blind('forbidden')]))],
])('quiet: %s', (_, change) => {
  const result = held(installed('1.12.0', change));
  expect([result.findings, frozenClusters(result)]).toEqual([[], []]);
  expect(result.sources.filter(({ optional }) => !optional)).toEqual([]);
});

test('a moment is stored for a new version or state, and not for one more restart', () => {
  const fingerprint = (observation) => clusterFingerprint(judgeAt(observation));
  expect(fingerprint(down('1.12.0', { ...crashing, restarts: 9 }))).toBe(fingerprint(down('1.12.0', crashing)));
  expect(new Set([installed('1.12.0'), installed('1.11.0'), down('1.12.0', crashing)].map(fingerprint)).size).toBe(3);
  expect(joinClusters([{ listing: 'synced', sources: [], findings: [] }]).clusters).toEqual([]);
});
