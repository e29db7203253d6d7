import { writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect } from '@playwright/test';
import { stringify } from 'yaml';
import { DAY } from '@/lib/format/time';
import { freePort } from '../lab/host/sandbox';
import { startDashboard } from '../lab/index';
import { grant, kubeconfigOf } from '../support/accounts';
import { getJson, statusOf, untilHealth } from '../support/api';
import { test as labTest } from '../support/lab-test';
import { unfold } from '../support/locators';
import { selfSigned, startTlsFront } from '../support/tls-front';

const rule = (resources, verbs) => ({ apiGroups: ['*'], resources, verbs });
const watching = [rule(['*'], ['list', 'watch']), rule(['secrets', 'services', 'namespaces'], ['get'])];
// Each Service is spelled unlike its Connection, which allows the tunnel but no look-up of the name on this machine.
const allowed = ['127.0.0.1', 'localhost', 'frontend.temporal.svc:7233', 'frontend.guarded.svc:7233'];
const onLoopback = allowed.flatMap((pattern) => ['--temporal-allow', pattern]);

function write(lab, name, content) {
  writeFileSync(join(lab.dir, name), content);
  return join(lab.dir, name);
}

async function kubeconfigWith(lab, name, rules) {
  const account = { namespace: 'default', name };
  await grant(lab, account, rules);
  return kubeconfigOf(lab, account);
}

async function findings(dashboard, namespace) {
  const all = (await getJson(dashboard, '/api/v1/findings')).findings;
  return all.filter(({ affects }) => affects?.some((name) => name.startsWith(`${namespace}/`)));
}

const untilFindings = (dashboard, namespace, expected) =>
  expect.poll(() => findings(dashboard, namespace)).toMatchObject(expected);

async function untilSource(dashboard, address, state) {
  const sources = async () => (await statusOf(dashboard)).sources;
  await expect.poll(async () => (await sources()).find(({ name }) => name.endsWith(address))).toMatchObject({ state });
}

/** Read from Temporal like any other, and starts no worker. */
async function idleDeployment(lab, name, connection, more = {}) {
  const app = await lab.createDeployment({ namespace: name, name, replicas: 0, connection, ...more });
  await app.deploy('1');
  return app;
}

const setSecret = (lab, name, stringData) =>
  lab.kube.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace: name, name }, stringData });

/** A Service with a named target port, whose pod's port 7000 is answered by `port` on loopback. */
async function serve(lab, namespace, port) {
  const labels = { app: 'frontend' };
  const metadata = { namespace, name: 'frontend' };
  const env = [{ name: 'LAB_PORT_7000', value: String(port) }];
  const container = { name: 'server', image: 'temporal', env, ports: [{ name: 'rpc', containerPort: 7000 }] };
  const template = { metadata: { labels }, spec: { containers: [container] } };
  await lab.kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  await lab.kube.apply({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: { selector: { matchLabels: labels }, template },
  });
  await lab.kube.apply({
    apiVersion: 'v1',
    kind: 'Service',
    metadata,
    spec: { selector: labels, ports: [{ port: 7233, targetPort: 'rpc' }] },
  });
  await lab.kubectl('-n', namespace, 'rollout', 'status', 'deployment/frontend');
  return (replicas) => lab.kube.patch({ apiVersion: 'apps/v1', kind: 'Deployment', metadata }, { spec: { replicas } });
}

const temporalPort = (lab) => Number(lab.temporal.address.split(':')[1]);

const keys = { keyed: 'first', own: 'own-1', profile: 'profile-1', stranger: 'none' };

const test = labTest.extend({
  fronts: async ({ lab }, use) => {
    const fronts = {};
    for (const [name, apiKey] of Object.entries(keys)) fronts[name] = await startTlsFront(lab, { apiKey });
    await use(fronts);
  },
  /** It has credentials of its own for two of the fronts, and may forward ports. */
  dashboard: async ({ lab, fronts }, use) => {
    const caFile = write(
      lab,
      'ca.pem',
      Object.values(fronts)
        .map(({ cert }) => cert)
        .join('\n'),
    );
    const settings = [
      { hostPort: fronts.keyed.hostPort, caFile },
      { hostPort: fronts.own.hostPort, caFile, apiKeyFile: write(lab, 'own.key', 'own-1\n') },
    ];
    const kubeconfig = await kubeconfigWith(lab, 'forwarder', [
      ...watching,
      rule(['pods/portforward'], ['get', 'create']),
    ]);
    const dashboard = await startDashboard(lab, {
      flags: [
        '--kubeconfig',
        kubeconfig,
        '--config',
        write(lab, 'settings.yaml', stringify({ connections: settings })),
        ...onLoopback,
      ],
      env: {
        NODE_EXTRA_CA_CERTS: write(lab, 'stranger.pem', fronts.stranger.cert),
        TEMPORAL_CONFIG_FILE: write(
          lab,
          'temporal.toml',
          `[profile.default]\naddress = "${fronts.profile.hostPort}"\n`,
        ),
        TEMPORAL_API_KEY: keys.profile,
        TEMPORAL_TLS_SERVER_CA_CERT_PATH: caFile,
      },
    });
    await use(dashboard);
    expect(dashboard.logs()).not.toMatch(/own-\d|profile-1/);
  },
});

test.use({ labOptions: { keda: false } });

test('mTLS survives rotation, which clears the warning about its certificate', async ({ lab, dashboard }) => {
  const [old, renewed] = [await selfSigned('worker', Date.now() + 5 * DAY), await selfSigned('worker')];
  const front = await startTlsFront(lab, old, 'temporal.internal');
  const secret = ({ cert, key }) => ({ 'ca.crt': front.cert, 'tls.crt': cert, 'tls.key': key });
  const connection = {
    hostPort: front.hostPort,
    tls: { serverName: 'temporal.internal' },
    mutualTLSSecretRef: { name: 'mtls' },
  };
  const app = await lab.createDeployment({ namespace: 'mtls', name: 'mtls', connection, secret: secret(old) });
  await app.release('1');
  await untilHealth(dashboard, app, 'healthy');
  const summary = expect.stringContaining('Secret mtls/mtls ends on');
  await untilFindings(dashboard, 'mtls', [{ rule: 'CertificateExpiring', severity: 'warning', summary }]);

  front.admit(renewed);
  await untilSource(dashboard, front.hostPort, 'failed');
  await setSecret(lab, 'mtls', secret(renewed));
  await untilFindings(dashboard, 'mtls', []);
  await untilHealth(dashboard, app, 'healthy');
});

test('an API key goes with the namespace header, and survives rotation', async ({ lab, dashboard, fronts }) => {
  const front = fronts.keyed;
  const connection = { hostPort: front.hostPort, apiKeySecretRef: { name: 'keyed', key: 'key' } };
  await idleDeployment(lab, 'keyed', connection, { secret: { key: 'first' } });
  await untilSource(dashboard, front.hostPort, 'up');
  front.admit({ apiKey: 'second' });
  await untilSource(dashboard, front.hostPort, 'failed');
  await setSecret(lab, 'keyed', { key: 'second' });
  await untilSource(dashboard, front.hostPort, 'up');
  expect(front.calls.at(-1)).toEqual({ authorization: 'Bearer second', namespace: 'default', admitted: true });
});

test('our own credentials go to the address that they name, and to no other', async ({ lab, dashboard, fronts }) => {
  const { own, profile, stranger } = fronts;
  // The stranger's certificate is trusted, and is for the same host: only the address tells them apart.
  await idleDeployment(lab, 'stranger', { hostPort: stranger.hostPort, tls: { serverName: 'localhost' } });
  await idleDeployment(lab, 'own', { hostPort: own.hostPort, apiKeySecretRef: { name: 'absent', key: 'key' } });
  await idleDeployment(lab, 'profile', { hostPort: profile.hostPort, apiKeySecretRef: { name: 'absent', key: 'key' } });
  await untilSource(dashboard, own.hostPort, 'up');
  await untilSource(dashboard, profile.hostPort, 'up');
  own.admit({ apiKey: 'own-2' });
  await untilSource(dashboard, own.hostPort, 'failed');
  write(lab, 'own.key', 'own-2\n');
  await untilSource(dashboard, own.hostPort, 'up');
  await expect.poll(() => stranger.calls.length).toBeGreaterThan(0);
  expect(stranger.calls.filter(({ authorization }) => authorization)).toEqual([]);
});

test('a cluster-local address is reached through the tunnel, and again in a new pod', async ({ lab, dashboard }) => {
  const scale = await serve(lab, 'temporal', temporalPort(lab));
  const connection = { hostPort: 'frontend.temporal.svc.cluster.local:7233' };
  const app = await lab.createDeployment({ namespace: 'laptop', name: 'laptop', connection });
  await app.release('1');
  await untilHealth(dashboard, app, 'healthy');
  await scale(0);
  await expect
    .poll(async () => JSON.stringify(await findings(dashboard, 'laptop')))
    .toContain('Service temporal/frontend has no ready pod');
  await scale(1);
  await untilFindings(dashboard, 'laptop', []);
  await untilHealth(dashboard, app, 'healthy');
});

test('a forbidden port-forward shows two lines, which work', async ({ lab, open }) => {
  await serve(lab, 'guarded', temporalPort(lab));
  const hostPort = 'frontend.guarded:7233';
  await idleDeployment(lab, 'denied', { hostPort });
  const flags = ['--namespace', 'denied', '--kubeconfig', await kubeconfigWith(lab, 'watcher', watching)];
  const blind = await startDashboard(lab, { flags: [...flags, ...onLoopback] });
  await untilSource(blind, hostPort, 'forbidden');
  const page = await open(blind.url);
  const card = page.locator('article[data-rule=SourceUnavailable]').filter({ hasText: hostPort });
  const forward = 'kubectl --context lab -n guarded port-forward service/frontend 7233:7233';
  const mapping = `--temporal-address lab/${hostPort}=127.0.0.1:7233`;
  await unfold(card);
  for (const text of [forward, mapping, 'get and create on pods/portforward in guarded']) {
    await expect(card).toContainText(text);
  }
  await page.close();
  await blind.stop();

  // Both lines as shown, but for the local port, which a developer's own Temporal may hold.
  const port = await freePort();
  const env = { PATH: dirname(lab.programs.kubectl) + delimiter + process.env.PATH, KUBECONFIG: lab.kubeconfig };
  const kubectl = lab.sandbox.spawn('sh', ['-c', `exec ${forward.replace('7233:', `${port}:`)}`], env);
  await kubectl.ready(async () => kubectl.output.includes('Forwarding from'));
  const mended = await startDashboard(lab, { flags: [...flags, ...mapping.replace(/7233$/, port).split(' ')] });
  await untilSource(mended, `127.0.0.1:${port}`, 'up');
});

test('a missing namespace is one card, until it is created', async ({ lab, dashboard }) => {
  const app = await idleDeployment(lab, 'typo', {});
  await lab.kube.patch(app.resource(), { spec: { workerOptions: { temporalNamespace: 'defualt' } } });
  const summary = `Temporal namespace defualt does not exist at ${lab.temporal.address}`;
  await untilFindings(dashboard, 'typo', [{ rule: 'TemporalNamespaceMissing', severity: 'critical', summary }]);
  await lab.temporalCli('operator', 'namespace', 'create', '--namespace', 'defualt');
  await untilFindings(dashboard, 'typo', []);
});
