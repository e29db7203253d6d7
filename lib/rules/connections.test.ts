import { describe, expect, test } from 'vitest';
import { assessCluster } from '../assess/cluster';
import { foldCards } from '../findings/cards';
import { DAY, MINUTE } from '../format/time';
import { defaultSettings } from '../settings/settings';
import { START } from '../testing/objects';
import { temporalStep } from './commands';

const problem = (kind) => ({ kind, detail: 'its own words', sinceAt: START });
const hostPort = 'frontend.temporal.svc:7233';
const plain = {
  connections: [],
  mode: 'mtls',
  credentialsFrom: 'connection',
  route: 'direct',
  certificate: null,
  missingFeatures: [],
};

/** The findings once the hold time has passed, each source laid over a good one. */
function judge(sources, previous = null) {
  const observation = {
    cluster: 'prod',
    context: 'arn:aws:eks:eu-west-1:1:cluster/prod',
    server: 'https://prod.example',
    watches: [
      { kind: 'pods', resource: 'pods', namespace: null, coverage: 'synced', lastGoodAt: START, problem: null },
    ],
    temporal: sources.map(({ access, ...source }, n) => ({
      key: `${n}`,
      hostPort,
      address: source.hostPort ?? hostPort,
      namespace: 'default',
      lastGoodAt: START,
      problem: null,
      deployments: [`shop/d${n}`],
      access: { ...plain, ...access },
      ...source,
    })),
  };
  const memory = previous?.memory ?? assessCluster(observation, [], defaultSettings, START - 2 * MINUTE).memory;
  return assessCluster(observation, memory, defaultSettings, START);
}

const verdicts = (...sources) => judge(sources).findings.map(({ rule, severity }) => `${rule} ${severity}`);

test('a missing namespace is one critical finding for all who use it, until it exists', () => {
  const missing = judge([{ problem: problem('not-found') }, { problem: problem('not-found') }, { namespace: 'other' }]);
  expect(missing.findings).toMatchObject([
    {
      rule: 'TemporalNamespaceMissing',
      severity: 'critical',
      summary: `Temporal namespace default does not exist at ${hostPort}`,
      affects: ['shop/d0', 'shop/d1'],
    },
  ]);
  expect(judge([{}, {}], missing).findings).toEqual([]);
});

test('until then, the source is shown as unavailable', () => {
  const missing = [{ problem: problem('not-found') }];
  expect(judge(missing, { memory: [] }).findings).toMatchObject([{ rule: 'SourceUnavailable', severity: 'info' }]);
  const expired = [{ problem: problem('tls'), access: { certificate: { holder: 'shop/mtls', endsAt: START } } }];
  expect(judge(expired, { memory: [] }).findings).toMatchObject([{ rule: 'SourceUnavailable' }]);
});

test('a temporal command for a cluster-local address comes with its port-forward', () => {
  const forwarded = {
    text: expect.stringMatching(/kubectl --context \S+ -n temporal port-forward service\/frontend 17233:7233/),
    command: expect.stringContaining('--address 127.0.0.1:17233'),
  };
  const access = { route: 'tunnel', service: { namespace: 'temporal', name: 'frontend', port: 7233 } };
  expect(judge([{ problem: problem('not-found'), access }]).findings[0].nextSteps).toEqual([
    { ...forwarded, marks: [] },
  ]);
  const step = (address, kubeContext) =>
    temporalStep({ site: { address, namespace: 'default' }, ref: { namespace: 'shop' }, kubeContext }, 'Look').map(
      ({ text, command }) => ({ text: text.text, command }),
    );
  expect(step(hostPort, 'prod')).toEqual([forwarded]);
  expect(step(hostPort, null)[0].command).toContain(hostPort);
  expect(step('example.com:7233', 'prod')).toEqual([
    { text: 'Look', command: 'temporal --address example.com:7233 --namespace default' },
  ]);
});

describe('CertificateExpiring', () => {
  const ending = (inMs, more = {}) => ({
    access: { certificate: { holder: 'shop/mtls', endsAt: START + inMs } },
    ...more,
  });

  test.each([
    ['more than 14 days left', ending(14 * DAY + 1), []],
    ['13 days left', ending(13 * DAY), ['CertificateExpiring warning']],
    ['ended, on an open connection', ending(0), ['CertificateExpiring critical']],
    ['ended and refused', ending(-DAY, { problem: problem('tls') }), ['CertificateExpiring critical']],
    [
      'ended, and another fault',
      ending(-DAY, { problem: problem('dns') }),
      ['CertificateExpiring critical', 'SourceUnavailable warning'],
    ],
    [
      'valid and refused',
      ending(DAY, { problem: problem('tls') }),
      ['CertificateExpiring warning', 'SourceUnavailable warning'],
    ],
  ])('%s', (_, source, expected) => expect(verdicts(source)).toEqual(expected));

  test('names the Secret and the date once for all its users, and clears on renewal', () => {
    const before = judge([ending(DAY), ending(DAY, { namespace: 'other' })]);
    const date = new Date(START + DAY).toISOString().slice(0, 10);
    expect(before.findings).toMatchObject([{ summary: `The client certificate in Secret shop/mtls ends on ${date}` }]);
    expect(judge([ending(90 * DAY)], before).findings).toEqual([]);
  });

  test('does not blame the workers for a file of our own', () => {
    const access = { credentialsFrom: 'settings', certificate: { holder: '/certs/tls.crt', endsAt: START } };
    const [{ summary, impact }] = judge([{ access }]).findings;
    expect(`${summary}. ${impact}`).toMatch(/in \/certs\/tls.crt ended.*workers do not use/);
  });
});

describe('SourceUnavailable names what stops us', () => {
  const kubectl = 'kubectl --context arn:aws:eks:eu-west-1:1:cluster/prod';

  test('a forbidden Secret', () => {
    const permission = { verbs: ['get'], resource: 'secrets', namespace: 'shop', name: 'mtls' };
    const [finding] = judge([{ problem: problem('forbidden'), access: { obstacle: { permission } } }]).findings;
    expect(finding.summary).toMatch(/Rollcall needs get on secrets\/mtls in shop$/);
    expect(finding.nextSteps[0].command).toBe(`${kubectl} -n shop auth can-i get secrets/mtls`);
  });

  test('a forbidden port-forward, with a local port for each Service', () => {
    const forbidden = (namespace) => ({
      hostPort: `frontend.${namespace}:7000`,
      problem: problem('forbidden'),
      access: {
        service: { namespace, name: 'frontend', port: 7000 },
        obstacle: {
          inTunnel: true,
          permission: { verbs: ['get'], resource: 'pods/portforward', namespace, name: null },
        },
      },
    });
    const { findings } = judge([forbidden('a'), forbidden('a'), forbidden('b')]);
    const steps = foldCards(findings).map(({ lead }) => lead.nextSteps[0]);
    expect(steps.map(({ text, command }) => [command, text.split(' with ')[1]]).sort()).toEqual([
      [
        `${kubectl} -n a port-forward service/frontend 7233:7000`,
        '--temporal-address prod/frontend.a:7000=127.0.0.1:7233',
      ],
      [
        `${kubectl} -n b port-forward service/frontend 7234:7000`,
        '--temporal-address prod/frontend.b:7000=127.0.0.1:7234',
      ],
    ]);
  });

  test('the allow-list', () => {
    const [finding] = judge([
      { problem: problem('forbidden'), access: { obstacle: { notAllowed: hostPort } } },
    ]).findings;
    expect(finding.nextSteps[0].text).toContain(`--temporal-allow ${hostPort}`);
  });
});
