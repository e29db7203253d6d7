import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { freePort } from './lab/host/sandbox';
import { ask } from './support/ask';
import { audit } from './support/audit';
import { type DemoServer, DemoServers } from './support/demo-server';
import { createProvider, type OidcProvider, signInAs } from './support/oidc-provider';
import { moments, ours, THEIRS, theirs, theirsElsewhere, twoTeams } from './support/teams';
import { stepsTo, walk } from './support/walk';

const TOKEN = 'a-token-for-scripts';
const settings = `access:
  - groups: [storefront]
    emails: [On-Call@corp.example, unverified@corp.example]
    namespaces: [prod/shop]
  - groups: [sre]
    namespaces: ["*"]
`;
const member = { 'x-forwarded-user': 'mira', 'x-forwarded-groups': 'staff, storefront' };
const admin = { 'x-forwarded-user': 'sam', 'x-forwarded-groups': 'sre' };
const stranger = { 'x-forwarded-user': 'nobody', 'x-forwarded-groups': 'staff,<i>guests</i>' };

const servers = new DemoServers();
let provider: OidcProvider;
let proxied: DemoServer;
let oidc: DemoServer;

const said = ({ headers, body }) => `${JSON.stringify(headers)}\n${body}`;
const getJson = async (path, headers) => JSON.parse((await ask(proxied.url + path, headers)).body);

test.beforeAll(async () => {
  const recording = twoTeams().write(join(servers.home, 'teams.jsonl'));
  const config = join(servers.home, 'rollcall.yaml');
  writeFileSync(config, settings);
  const port = await freePort();
  provider = await createProvider([`http://127.0.0.1:${port}`]);
  await provider.up();
  const shared = ['--config', config, '--api-token', TOKEN];
  [proxied, oidc] = await Promise.all([
    servers.replay(recording, [...shared, '--auth', 'proxy', '--trusted-proxy', '127.0.0.1']),
    servers.replay(recording, [...shared, ...provider.clientFlags, '--port', `${port}`]),
  ]);
});

test.afterAll(async () => {
  await servers.stop();
  await provider?.down();
});

test('no route tells a team any name of another', async () => {
  const steps = stepsTo(ours, moments);
  expect(steps.map(({ route }) => route)).toEqual(
    expect.arrayContaining(['/', '/api/v1/stream', '/preview.png', '/metrics', '/healthz']),
  );
  // Whoever sees all goes first, and fills any cache.
  const first = walk(proxied.url, steps, admin);
  const [whole, answers] = await Promise.all([first, walk(proxied.url, steps, member)]);
  const excerpt = (answer) => new RegExp(`.{0,80}${THEIRS}.{0,80}`, 'i').exec(said(answer))?.[0];
  expect(answers.flatMap((answer) => (excerpt(answer) ? `${answer.path}: ${excerpt(answer)}` : []))).toEqual([]);
  const failed = answers.filter(({ route, status }) => status >= 500 && route !== '/_global-error');
  expect(failed.map(({ path }) => path)).toEqual([]);
  const cached = answers.filter(({ status, headers }) => status === 200 && !/no-store/.test(headers['cache-control']));
  expect(cached.map(({ path }) => path)).toEqual([]);

  // The same walk finds them where it may, and the team finds its own.
  const routesWith = (all, word) => [
    ...new Set(all.filter(({ body }) => body.includes(word)).map(({ route }) => route)),
  ];
  const apis = ['activity', 'deployments', 'findings', 'status', 'stream'].map((name) => `/api/v1/${name}`);
  const telling = ['/', '/activity', '/platform', '/metrics', '/api/ui/overview', '/api/ui/search', ...apis];
  const ofOne = ['/d/[cluster]/[namespace]/[name]', '/api/v1/deployments/[cluster]/[namespace]/[name]/timeline'];
  expect(routesWith(whole, THEIRS)).toEqual(expect.arrayContaining([...telling, ...ofOne]));
  expect(routesWith(answers, ours.name)).toEqual(expect.arrayContaining([...telling, ...ofOne]));
  expect(routesWith(whole, 'panic: cannot reconcile'), "the controller's log").toEqual(
    expect.arrayContaining(['/platform', '/api/v1/findings', '/api/v1/activity']),
  );
  const picture = (all) => all.find(({ path }) => path === '/preview.png?');
  expect(picture(answers).status).toBe(200);
  expect(picture(answers).body).not.toBe(picture(whole).body);
});

for (const subject of [theirs, theirsElsewhere]) {
  test(`${subject.cluster}/${subject.namespace}/${subject.name} answers as one that does not exist`, async () => {
    // One letter off, so that it would be suggested.
    const misspell = (text) => text.replaceAll(THEIRS, 'zebro');
    const steps = stepsTo(subject, moments.slice(-1)).filter(({ path }) => path.includes(THEIRS));
    const twins = steps.map((step) => ({ ...step, path: misspell(step.path) }));
    const [hidden, absent] = await Promise.all([steps, twins].map((each) => walk(proxied.url, each, member)));
    // Besides the nonce and the process's metrics, React numbers and cuts its pieces anew, and a picture draws the words that were asked for.
    const gist = ({ status, headers, body }) => [
      status,
      headers.location,
      /x-component|png/.test(headers['content-type']) ||
        body
          .replace(/<script.*?<\/script>|nonce="[^"]*"|^# HELP process_.*/gms, '')
          // It fills the head in the order in which its parts are ready.
          .replace(/<head>.*?<\/head>/s, (head) => head.split(/(?=<)/).sort().join('')),
    ];
    for (const [index, answer] of absent.entries()) {
      expect(said(answer), answer.path).not.toContain(THEIRS);
      expect(misspell(JSON.stringify(gist(hidden[index]))), answer.path).toBe(JSON.stringify(gist(answer)));
      expect(hidden[index].body, answer.path).not.toMatch(/zebra-(v2|nightly)/);
    }
    const path = `/api/v1/deployments/${subject.cluster}/${subject.namespace}/${subject.name}`;
    expect((await ask(proxied.url + path, member)).status).toBe(404);
    for (const who of [admin, { authorization: `Bearer ${TOKEN}` }]) {
      expect((await ask(proxied.url + path, who)).status).toBe(200);
    }
  });
}

test('a team learns of each platform fault that touches it, and of no other', async () => {
  const at = `?at=${moments.at(-1)}`;
  const platform = async (who) =>
    (await getJson(`/api/v1/findings${at}`, who)).findings.filter(({ namespace }) => !namespace);
  const [whole, shown] = [await platform(admin), await platform(member)];
  const touching = whole.filter(({ affects }) => affects?.some((key) => key.startsWith('shop/')));
  expect(new Set(touching.map(({ rule }) => rule))).toEqual(
    new Set(['ControllerDown', 'CertificateExpiring', 'SourceUnavailable']),
  );
  expect(shown).toEqual(
    expect.arrayContaining(touching.map(({ id, severity }) => expect.objectContaining({ id, severity }))),
  );
  expect(whole.map(({ rule }) => rule)).toContain('TemporalNamespaceMissing');
  expect(shown.map(({ rule }) => rule)).not.toContain('TemporalNamespaceMissing');
  const queues = (findings) => findings.flatMap(({ taskQueue }) => taskQueue ?? []).sort();
  expect([queues(whole), queues(shown)]).toEqual([['crat', 'zebra-ledgr'], ['crat']]);

  const path = `/api/v1/deployments/prod/shop/orders${at}`;
  const [theirView, ourView] = [await getJson(path, admin), await getJson(path, member)];
  expect([theirView.health, ourView.health]).toEqual(['warning', 'warning']);
  expect(theirView.verdict).toBe('mail is routed to zebra/zebra-ledger, not to current build v1.');
  expect(ourView.verdict).toBe('mail is routed to another deployment, not to current build v1.');
});

test('someone whom no entry matches gets no data from any route', async () => {
  const answers = await walk(proxied.url, stepsTo(ours, []), stranger);
  for (const { route, path, status, body } of answers) {
    expect(status, path).toBe(['/healthz', '/readyz'].includes(route) ? 200 : 403);
    expect(body, path).not.toMatch(/zebra|orders|storefront|\/_next\//);
  }
  const { body } = await ask(proxied.url, { ...stranger, accept: 'text/html' });
  expect(body).toContain('Your groups: “staff” and “&#60;i&#62;guests&#60;/i&#62;”');
});

test('with OIDC, someone in hundreds of groups sees their team, in search too', async ({ page }) => {
  await page.goto(oidc.url);
  await signInAs(page, 'manager');
  await expect(page.getByRole('link', { name: 'orders' }).first()).toBeVisible();
  await expect(page.getByText('Your access covers prod/shop')).toBeVisible();
  const search = page.getByRole('combobox', { name: /^Search/ });
  await search.fill('orders');
  const results = page.getByRole('listbox').getByRole('option');
  await expect(results.first()).toContainText('orders');
  await search.fill('ledger');
  await expect(results).toHaveText([/^Filter the fleet/]);
  expect(await page.content()).not.toContain(THEIRS);
  await page.goto(`${oidc.url}/platform`);
  await expect(page.locator('[data-controller]')).toHaveCount(1);
  await audit(page, 'the platform of one team', /A client certificate for Temporal ends/);
});

test('with OIDC, only a verified address matches, and the others can sign out', async ({ page }) => {
  await page.goto(oidc.url);
  await signInAs(page, 'unverified');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('You have access to no namespace');
  await expect(page.getByRole('main')).toContainText('signed in as unverified@corp.example');
  await expect(page.getByRole('main')).toContainText('did not give a verified email address');
  await audit(page, 'no entry matches', /Sign out/);
  expect((await page.request.get(`${oidc.url}/api/v1/deployments`)).status()).toBe(403);
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByRole('link', { name: 'Sign in again' }).click();
  await signInAs(page, 'on-call');
  await expect(page.getByRole('link', { name: 'orders' }).first()).toBeVisible();
  expect(await page.content()).not.toContain(THEIRS);
});
