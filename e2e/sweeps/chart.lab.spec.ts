import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { require as requireTs } from 'tsx/cjs/api';
import { pageUrl } from '@/lib/links/urls';
import { commands } from '@/server/cli/commands';
import { loadConfig, readVariables } from '@/server/config/config';
import { temporalApi } from '../lab/controller/manifests';
import { expectAlerts, promtool } from '../support/alerts';
import { findingsOf, getText, pagePath, untilHealth } from '../support/api';
import { helm, installMonitoringCrds, render, runInstalled } from '../support/chart';
import { test } from '../support/lab-test';

const publicUrl = 'https://rollcall.example.com';
const TOKEN = 'a-token-for-prometheus';
const settings = { pollInterval: '1s', pollerTimeout: '8s', startupGrace: '20s', holdTime: '3s' };
const open = { auth: { mode: 'none' } };

async function createNamespace(lab, name) {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await lab.kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
}

async function itemsOf(lab, path) {
  return (await lab.kube.request('GET', path)).items;
}

function eventsIn(lab, namespace) {
  return itemsOf(lab, `/api/v1/namespaces/${namespace}/events?fieldSelector=reportingComponent=rollcall`);
}

async function may(lab, account, verb, path, namespace, name) {
  const [resource, subresource] = path.split('/');
  const { status } = await lab.kube.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {
    spec: {
      user: `system:serviceaccount:${account}:rollcall`,
      resourceAttributes: { verb, resource, subresource, namespace, name },
    },
  });
  return status.allowed;
}

/** The sources that cannot be read, once each has answered. */
async function unreadSources(readStatus) {
  const sources = async () => JSON.parse(await readStatus()).sources;
  await expect.poll(async () => (await sources()).filter(({ state }) => state === 'loading')).toEqual([]);
  expect((await sources()).map(({ system }) => system)).toEqual(expect.arrayContaining(['kubernetes', 'temporal']));
  return (await sources()).filter(({ state }) => state !== 'up' && state !== 'absent');
}

const unexplained = (rule) => ({ cause: '', runbook_url: publicUrl + pageUrl.rule(rule) });

function outageAlert(namespace, name, build_id, labels = {}, annotations = {}) {
  const ref = { cluster: 'lab', namespace, name };
  return {
    exp_labels: { rule: 'NoActivePollers', severity: 'critical', ...ref, build_id, task_queue: name, ...labels },
    exp_annotations: {
      summary: `Nothing polls ${name} for build ${build_id} of ${namespace}/${name}`,
      url: publicUrl + pageUrl.version(ref, build_id),
      ...unexplained('NoActivePollers'),
      ...annotations,
    },
  };
}

/** What the real output does not show today is made by changing it. */
function checkOtherAlerts(lab, rules, job, metrics) {
  const url = `${publicUrl}/platform`;
  const warning = (summary, labels = {}, more = {}) => [
    {
      exp_labels: { severity: 'warning', ...labels },
      exp_annotations: { summary, url, ...(labels.rule && unexplained(labels.rule)), ...more },
    },
  ];
  const calm = metrics.replace(/^rollcall_finding.*\n/gm, '');
  const finding = (labels) => {
    const pairs = Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    return `rollcall_finding{${pairs}} 1\n`;
  };
  const odd = outageAlert('shop', 'orders.v2', 'a b/c+d%2F?#é"\\');
  const platform = { rule: 'TemporalUnreachable', severity: 'warning', cluster: 'lab' };
  const ref = { cluster: 'lab', namespace: 'shop', name: 'carts' };
  const gate = { rule: 'GateFailed', severity: 'warning', ...ref, build_id: 'v 2' };
  const stuck = { rule: 'DeletionStuck', severity: 'warning', ...ref };
  const failing = { rule: 'WorkflowsFailing', severity: 'critical', ...ref, build_id: 'v3' };
  const troubled = calm.replace(/(rollcall_source_up\{.*"temporal".*|rollcall_history_up) 1/g, '$1 0');
  const notes = [platform, outageAlert('shop', 'ignored', 'v1').exp_labels].map((each) => ({
    ...each,
    severity: 'info',
  }));
  const findings = [odd.exp_labels, gate, stuck, failing, platform, ...notes].map(finding).join('');
  expectAlerts(lab, rules, job, troubled + findings, {
    NoActivePollers: [odd],
    RollcallFinding: [
      ...warning('TemporalUnreachable in lab', platform),
      ...warning('DeletionStuck in lab: shop/carts', stuck, { url: publicUrl + pageUrl.deployment(ref) }),
      ...warning('WorkflowsFailing in lab: shop/carts, build v3', failing, {
        url: publicUrl + pageUrl.version(ref, 'v3'),
      }),
      ...warning('GateFailed in lab: shop/carts, build v 2', gate, { url: publicUrl + pageUrl.version(ref, 'v 2') }),
    ],
    RollcallBlind: warning('Rollcall cannot see all of lab, so an outage there may raise no alert', { cluster: 'lab' }),
    RollcallHistoryNotKept: warning('Rollcall cannot write its history, so timelines and frozen links will have a gap'),
  });
  const description = 'kubectl --namespace ops describe deployment rollcall';
  expectAlerts(lab, rules, job, '', {
    RollcallAbsent: warning(
      'Prometheus gets no metrics from Rollcall, so no outage raises an alert',
      { job },
      { description },
    ),
  });
}

test('the chart runs cluster-wide, with alerts that open on their cause', async ({ lab, browser }) => {
  const app = await lab.createDeployment({ namespace: 'billing', name: 'invoicer' });
  const resource = {
    apiVersion: temporalApi,
    kind: 'WorkerDeployment',
    metadata: { namespace: 'billing', name: 'invoicer' },
  };
  const install = async () => {
    await Promise.all([createNamespace(lab, 'ops'), installMonitoringCrds(lab)]);
    const metadata = { namespace: 'ops', name: 'tokens' };
    await lab.kube.apply({ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { 'api-token': TOKEN } });
    const parts = ['ingress', 'networkPolicy', 'serviceMonitor', 'prometheusRule'];
    await helm(lab, ['install'], 'ops', {
      publicUrl,
      settings: {
        ...settings,
        ownerLabel: 'example.com/squad',
        access: [{ groups: ['money'], namespaces: ['billing'] }],
      },
      auth: {
        mode: 'proxy',
        proxy: { trusted: ['127.0.0.1'], groupsHeader: 'X-Teams' },
        apiToken: { secretName: 'tokens' },
      },
      ...Object.fromEntries(parts.map((part) => [part, { enabled: true }])),
    });
    return runInstalled(lab, 'ops');
  };
  const [dashboard, build] = await Promise.all([install(), app.release('1')]);
  // The namespace admits only pods that meet the restricted standard.
  await expect.poll(() => itemsOf(lab, '/api/v1/namespaces/ops/pods')).toHaveLength(1);

  const [monitor] = await itemsOf(lab, '/apis/monitoring.coreos.com/v1/namespaces/ops/servicemonitors');
  const { path, honorLabels, relabelings, authorization } = monitor.spec.endpoints[0];
  expect([honorLabels, authorization.credentials]).toEqual([true, { name: 'tokens', key: 'api-token' }]);
  const get = async (path) =>
    (await fetch(dashboard.url + path, { headers: { authorization: `Bearer ${TOKEN}` } })).text();
  expect((await fetch(dashboard.url + path)).status).toBe(401);
  const pollers = `rollcall_live_pollers{cluster="lab",namespace="billing",name="invoicer",build_id="${build}",task_queue="invoicer",task_type="workflow"}`;
  await expect.poll(() => get(path)).toContain(`${pollers} 1`);
  expect(await unreadSources(() => get('/api/v1/status'))).toEqual([]);

  await lab.kube.patch(resource, { metadata: { labels: { team: 'not-this', 'example.com/squad': 'money' } } });
  app.workers(build).crashLoop('oom');
  let metrics = '';
  await expect(async () => {
    metrics = await get(path);
    expect(metrics).toContain(`${pollers} 0`);
    expect(metrics).toMatch(/^rollcall_finding\{rule="NoActivePollers",severity="critical".*"billing"/m);
    expect(metrics).toMatch(/^rollcall_finding\{rule="PodsCrashing".*"billing"/m);
    expect(metrics).toContain(
      'rollcall_deployment_info{cluster="lab",namespace="billing",name="invoicer",owner="money"} 1',
    );
    expect(metrics).not.toMatch(/^rollcall_deployment_blind.* 1$/m);
  }).toPass();
  const [{ spec: rules }] = await itemsOf(lab, '/apis/monitoring.coreos.com/v1/namespaces/ops/prometheusrules');
  promtool(lab, ['check', 'metrics'], metrics);
  expect(promtool(lab, ['check', 'rules', rules])).toContain('5 rules found');
  const job = relabelings[0].replacement;
  const alert = outageAlert('billing', 'invoicer', build, { owner: 'money' }, { cause: 'PodsCrashing' });
  expectAlerts(lab, rules, job, metrics, {
    NoActivePollers: [alert],
    RollcallFinding: [],
    RollcallBlind: [],
    RollcallAbsent: [],
    RollcallHistoryNotKept: [],
  });
  checkOtherAlerts(lab, rules, job, metrics);

  const user = { 'X-Forwarded-User': 'oncall' };
  expect((await fetch(dashboard.url, { headers: { ...user, 'X-Forwarded-Groups': 'money' } })).status).toBe(403);
  const page = await browser.newPage({ extraHTTPHeaders: { ...user, 'X-Teams': 'money' } });
  await page.goto(alert.exp_annotations.url.replace(publicUrl, dashboard.url));
  await expect(page.locator('article[data-rule=NoActivePollers] [data-cause=PodsCrashing]')).toBeInViewport();
  await expect(page.locator('[data-owner]')).toHaveText(['Owned by money', 'money']);
  await page.close();

  expect(await eventsIn(lab, 'billing'), 'no Event without the flag').toEqual([]);
  expect(dashboard.logs(), 'and no attempt').not.toContain('Cannot write an Event');
  expect(await may(lab, 'ops', 'create', 'events', 'billing')).toBe(false);
  expect(await may(lab, 'ops', 'get', 'pods/log', 'billing')).toBe(false);
  expect(await may(lab, 'ops', 'get', 'secrets', 'billing', 'invoicer')).toBe(false);
});

test('the chart runs per namespace, with an Event for each transition', async ({ lab }) => {
  const app = await lab.createDeployment({ namespace: 'shop', name: 'orders' });
  const rbac = { secrets: [{ namespace: 'shop', names: ['temporal'] }] };
  const values = { ...open, publicUrl, settings, namespaces: ['shop'], emitEvents: true, rbac };
  const install = async () => {
    await createNamespace(lab, 'team');
    expect(await helm(lab, ['install'], 'team', values)).toContain('Rollcall watches shop.');
    return runInstalled(lab, 'team');
  };
  const [dashboard, build] = await Promise.all([install(), app.release('1')]);
  const status = () => getText(dashboard, '/api/v1/status');
  await untilHealth(dashboard, app, 'healthy');
  expect((await unreadSources(status)).filter(({ optional }) => !optional)).toEqual([]);
  expect(await may(lab, 'team', 'get', 'secrets', 'shop', 'temporal')).toBe(true);
  expect(await may(lab, 'team', 'get', 'secrets', 'shop', 'other')).toBe(false);
  expect(await may(lab, 'team', 'list', 'pods', 'billing')).toBe(false);
  expect(await eventsIn(lab, 'shop'), 'the first sight of a healthy deployment').toEqual([]);

  const told = async () =>
    (await eventsIn(lab, 'shop'))
      .map(({ type, reason, message }) => `${type} ${reason} ${message.split(' ').at(-1)}`)
      .sort();
  const link = (buildId) => publicUrl + pagePath(app, buildId);
  const target = await app.register('2');
  app.workers(build).crashLoop();
  await Promise.all([
    app.runGate({ workflowType: 'failingGate', input: { message: 'no stock' } }),
    helm(lab, ['upgrade'], 'team', { ...values, rbac: { ...rbac, clusterReads: true } }),
  ]);
  const warnings = [`Warning GateFailed ${link(target)}`, `Warning NoActivePollers ${link(build)}`];
  await expect.poll(told).toEqual(warnings);

  await dashboard.kill();
  await dashboard.restart();
  const confirmed = async () =>
    (await findingsOf(dashboard, app)).filter(({ stale }) => !stale).map(({ rule }) => rule);
  await expect.poll(confirmed).toEqual(expect.arrayContaining(['GateFailed', 'NoActivePollers']));
  expect(await unreadSources(status), 'with clusterReads').toEqual([]);
  app.workers(build).recover();
  // Events are written in order, so a doubled warning would be there by now.
  await expect.poll(told).toEqual([`Normal PollersHealthy ${link(build)}`, ...warnings]);
  expect(dashboard.logs()).not.toContain('Cannot write an Event');
  const described = await lab.kubectl('describe', 'workerdeployment', 'orders', '--namespace', 'shop');
  expect(described).toMatch(/Warning +NoActivePollers .* rollcall +Nothing polls orders/);
});

const secrets = {
  'database-url': 'postgres://rollcall@db.example.com/rollcall',
  'api-token': TOKEN,
  'client-secret': 'of-the-client',
  'session-secret': 's'.repeat(32),
};

/** What the command makes of a container's arguments, variables and settings file, with those that the image sets. */
function configOf(lab, { args, env }, settingsFile = '') {
  // Playwright's own loader refuses this module's import of package.json.
  const { readCommandLine } = requireTs('../../server/cli/command-line.ts', import.meta.url);
  const folder = mkdtempSync(join(lab.dir, 'mount-'));
  writeFileSync(join(folder, 'settings.yaml'), settingsFile);
  const words = args.map((arg) => arg.replace('/etc/rollcall', folder));
  const given = Object.fromEntries(env.map(({ name, valueFrom }) => [name, secrets[valueFrom.secretKeyRef.key]]));
  const variables = readVariables({ ROLLCALL_HOST: '0.0.0.0', ROLLCALL_DATA_DIR: '/data', ...given }, '/');
  return loadConfig(readCommandLine(words, '/').flags, variables, commands[args[0]].options);
}

test('the chart moves from SQLite to PostgreSQL', async ({ lab }) => {
  const upgrade = (database, more = {}) =>
    helm(lab, ['upgrade', '--install'], 'moving', { ...open, database, ...more });
  const installed = async () => {
    const [{ spec }] = await itemsOf(lab, '/apis/apps/v1/namespaces/moving/deployments');
    const { initContainers, volumes } = spec.template.spec;
    const claim = volumes.find(({ name }) => name === 'data').persistentVolumeClaim?.claimName;
    return { strategy: spec.strategy.type, initContainers, claim };
  };
  const url = { secretName: 'database' };
  await createNamespace(lab, 'moving');
  await upgrade({});
  await expect(upgrade({ url })).rejects.toThrow('Set database.copyHistory to true');

  await upgrade({ url, copyHistory: true });
  const copying = await installed();
  expect(copying).toMatchObject({
    strategy: 'Recreate',
    claim: 'rollcall',
    initContainers: [{ args: ['copy-history'] }],
  });
  const [copier] = copying.initContainers;
  expect(copier.volumeMounts).toContainEqual({ name: 'data', mountPath: '/data' });
  expect(configOf(lab, copier)).toMatchObject({ dataDir: '/data', databaseUrl: secrets['database-url'] });

  await upgrade({ url }, { replicas: 2 });
  expect(await installed()).toEqual({ strategy: 'RollingUpdate' });
  expect(await itemsOf(lab, '/api/v1/namespaces/moving/persistentvolumeclaims')).toHaveLength(1);
});

test('the chart renders replicas behind sign-in, under a sub-path', async ({ lab }) => {
  const secret = { secretName: 'rollcall' };
  const people = { allowGroups: ['sre'], allowEmails: ['a@example.com'], allowDomains: ['example.com'] };
  const provider = { issuer: 'https://id.example.com', clientId: 'rollcall', scopes: ['groups'], groupsClaim: 'roles' };
  const objects = await render(lab, 'default', {
    publicUrl: `${publicUrl}/rollcall`,
    basePath: '/rollcall',
    ingress: { enabled: true, tlsSecretName: 'tls' },
    clusterName: 'prod',
    replicas: 2,
    settings,
    database: { url: secret },
    auth: {
      mode: 'oidc',
      apiToken: secret,
      oidc: { ...provider, ...people, clientSecret: secret, sessionSecret: secret },
    },
  });
  const find = (kind) => objects.find((object) => object.kind === kind);
  expect(find('PersistentVolumeClaim')).toBeUndefined();
  expect(find('PodDisruptionBudget')).toBeDefined();
  expect(find('Ingress').spec.rules).toMatchObject([
    { host: 'rollcall.example.com', http: { paths: [{ path: '/rollcall' }] } },
  ]);
  expect(new Set(find('ClusterRole').rules.flatMap(({ verbs }) => verbs))).toEqual(new Set(['get', 'list', 'watch']));

  const [container] = find('Deployment').spec.template.spec.containers;
  expect(configOf(lab, container, find('ConfigMap').data['settings.yaml'])).toMatchObject({
    clusterName: 'prod',
    publicUrl: `${publicUrl}/rollcall`,
    databaseUrl: secrets['database-url'],
    settings: { pollIntervalMs: 1000, holdTimeMs: 3000 },
    auth: {
      mode: 'oidc',
      issuer: expect.stringContaining(provider.issuer),
      clientId: 'rollcall',
      clientSecret: secrets['client-secret'],
      sessionSecret: secrets['session-secret'],
      tokens: [TOKEN],
      scopes: expect.arrayContaining(['groups']),
      groupsClaim: 'roles',
      allowed: { groups: ['sre'], emails: ['a@example.com'], domains: ['example.com'] },
    },
  });
});

test('the chart takes the labels, digest, sidecar, route and objects of a platform team', async ({ lab }) => {
  const digest = `sha256:${'0123abcd'.repeat(8)}`;
  const parentRefs = [{ name: 'public', namespace: 'gateways', sectionName: 'https' }];
  const relabeling = { action: 'replace', targetLabel: 'region', replacement: 'north' };
  const sidecar = { name: 'proxy', image: 'registry.example/proxy:1' };
  const configMap = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
  const proxy = { ...sidecar, name: 'database-proxy', restartPolicy: 'Always' };
  const texts = [
    '',
    ...['{{ .Release.Name }}-text', '{{ .Release.Namespace }}-text'].map((name) => JSON.stringify(configMap(name))),
  ];
  const objects = await render(lab, 'ops', {
    ...open,
    image: { repository: 'registry.example/rollcall', tag: '1.2.3', digest },
    publicUrl: `${publicUrl}/rollcall`,
    basePath: '/rollcall',
    namespaces: ['shop'],
    commonLabels: { team: 'platform', release: 'any', 'app.kubernetes.io/name': 'other' },
    podLabels: { release: 'pod' },
    httpRoute: { enabled: true, parentRefs },
    serviceMonitor: { enabled: true, labels: { release: 'prometheus' }, relabelings: [relabeling] },
    extraContainers: [sidecar, proxy],
    extraObjects: [{ ...configMap('object'), data: { url: '{{ .password }}' } }, texts.join('\n---\n')],
  });
  const find = (kind) => objects.find((object) => object.kind === kind);
  const { selector, template } = find('Deployment').spec;
  for (const { kind, metadata } of [...objects, template]) expect(metadata.labels.team, kind).toBe('platform');
  expect(Object.keys(selector.matchLabels)).toEqual(['app.kubernetes.io/name', 'app.kubernetes.io/instance']);
  expect(template.metadata.labels).toMatchObject({ ...selector.matchLabels, release: 'pod' });
  expect(find('Service').metadata.labels).toMatchObject({ ...selector.matchLabels, release: 'any' });
  expect(template.spec.containers).toMatchObject([{ image: `registry.example/rollcall:1.2.3@${digest}` }, sidecar]);
  expect(find('ServiceMonitor').metadata.labels.release).toBe('prometheus');
  expect(find('ServiceMonitor').spec.endpoints[0].relabelings).toMatchObject([{ targetLabel: 'job' }, relabeling]);
  expect(find('HTTPRoute').spec).toEqual({
    parentRefs,
    hostnames: ['rollcall.example.com'],
    rules: [
      {
        matches: [{ path: { type: 'PathPrefix', value: '/rollcall' } }],
        backendRefs: [{ name: 'rollcall', port: 80 }],
      },
    ],
  });
  expect(objects.map(({ metadata }) => metadata.name)).toEqual(expect.arrayContaining(['rollcall-text', 'ops-text']));
  expect(objects.find(({ metadata }) => metadata.name === 'object').data.url).toBe('{{ .password }}');
  expect(template.spec.initContainers).toEqual([proxy]);
});

test('the chart renders without its newer values, as after an upgrade that reuses the old ones', async ({ lab }) => {
  const missing = { commonLabels: null, httpRoute: null, extraContainers: null, extraObjects: null };
  expect(await render(lab, 'default', { ...open, ...missing })).toEqual(await render(lab, 'default', open));
});

test('the chart refuses values that cannot work', async ({ lab }) => {
  for (const [values, words] of [
    [{ ...open, image: {} }, 'Set image.repository'],
    [{}, 'Set auth.mode'],
    [{ ...open, replicas: 2 }, 'needs database.url.secretName'],
    [{ ...open, replicas: 2, database: { url: { secretName: 'db' }, copyHistory: true } }, 'and one replica'],
    [{ auth: { mode: 'oidc', oidc: { issuer: publicUrl, clientId: 'a' } }, publicUrl }, 'needs auth.oidc.allowGroups'],
    [{ ...open, rbac: { secrets: [{ namespace: 'shop', names: [] }] } }, /rbac.secrets.0.names/],
    [{ ...open, prometheusRule: { enabled: true } }, 'prometheusRule needs publicUrl'],
    [{ ...open, publicUrl, httpRoute: { enabled: true } }, 'httpRoute needs httpRoute.parentRefs'],
    [{ ...open, httpRoute: { enabled: true, parentRefs: [{ name: 'public' }] } }, 'httpRoute needs publicUrl'],
    [{ ...open, image: { repository: 'registry.example/rollcall', digest: 'latest' } }, /image.digest/],
    [{ ...open, extraObjects: ['kind: ['] }, 'Each of extraObjects must be a Kubernetes object'],
    [{ ...open, publicUrl, basePath: '/rollcall' }, 'must equal basePath'],
    [{ ...open, settings: { databaseUrl: 'postgres://db' } }, 'would put a secret in a ConfigMap'],
    [{ ...open, settings: { access: [{ groups: ['sre'], namespaces: ['*'] }] } }, 'needs people to sign in'],
    [{ ...open, namespace: 'shop' }, /additional propert.*namespace/i],
  ]) {
    await expect(render(lab, 'default', values)).rejects.toThrow(words);
  }
});
