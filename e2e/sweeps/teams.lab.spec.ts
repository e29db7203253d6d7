import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { freePort } from '../lab/host/sandbox';
import { startDashboard } from '../lab/index';
import { startPostgres } from '../lab/servers/postgres';
import { apiPath } from '../support/api';
import { ask } from '../support/ask';
import { test } from '../support/lab-test';
import { createProvider, signInAs } from '../support/oidc-provider';

const TOKEN = 'a-token-for-scripts';
const bearer = { authorization: `Bearer ${TOKEN}` };

/** Everything that a stream sends, and whether the server has ended it. */
async function follow(url, headers) {
  const stream = { text: '', hasEnded: false };
  const { body } = await fetch(url, { headers });
  const write = (piece) => {
    stream.text += piece;
  };
  const end = () => {
    stream.hasEnded = true;
  };
  body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write })).then(end, end);
  return stream;
}

test('a team follows only its own, and its sign-out holds on every replica and after a restart', async ({
  lab,
  browser,
}) => {
  const ours = await lab.createDeployment({ namespace: 'shop', name: 'orders' });
  const theirs = await lab.createDeployment({ namespace: 'zebra', name: 'zebra-ledger' });
  const [database, ourBuild, theirBuild] = await Promise.all([
    startPostgres(lab.programs),
    ours.release('1'),
    theirs.release('1'),
  ]);
  lab.onStop(() => database.close());
  const ports = [await freePort(), await freePort(), await freePort()];
  const provider = await createProvider(ports.map((port) => `http://127.0.0.1:${port}`));
  await provider.up();
  lab.onStop(provider.down);
  const config = join(lab.dir, 'access.yaml');
  const allow = (group, namespace) => writeFileSync(config, `access: { groups: ${group}, namespaces: ${namespace} }`);
  allow('dev', 'shop');
  const flags = [...provider.flags, '--config', config, '--api-token', TOKEN, '--session-secret', TOKEN.repeat(2)];
  const shared = ['--database-url', database.url];
  const [first, second, alone] = await Promise.all(
    [shared, shared, []].map((store, index) =>
      startDashboard(lab, { flags: [...flags, ...store, '--port', `${ports[index]}`] }),
    ),
  );

  async function signIn({ url }) {
    const context = await browser.newContext();
    lab.onStop(() => context.close());
    const page = await context.newPage();
    await page.goto(`${url}/rules`);
    await signInAs(page, 'contractor');
    await expect(page.locator('[data-connection=live]')).toBeVisible();
    const { name, value } = (await context.cookies()).find((each) => each.name === 'rollcall_session');
    const signOut = async () => {
      await page.getByRole('button', { name: 'Sign out' }).click();
      await expect(page.getByRole('heading', { level: 1 })).toHaveText('You are signed out');
    };
    return { cookie: { cookie: `${name}=${value}` }, signOut };
  }
  const statusAt = async ({ url }, headers, path = '/api/v1/status') => (await ask(url + path, headers)).status;

  const [leaving, staying] = [await signIn(first), await signIn(first)];
  const stream = `${second.url}/api/v1/stream`;
  const [team, other, script] = await Promise.all(
    [leaving.cookie, staying.cookie, bearer].map((who) => follow(stream, who)),
  );
  theirs.workers(theirBuild).crashLoop('oom');
  await expect.poll(() => script.text).toMatch(/event: summary\ndata: .*"name":"zebra-ledger".*"PodsCrashing"/);
  ours.workers(ourBuild).crashLoop('oom');
  await expect.poll(() => team.text).toMatch(/event: summary\ndata: .*"name":"orders".*"PodsCrashing"/);
  expect(team.text).toContain('shop/');
  expect(team.text).not.toContain('zebra');

  await leaving.signOut();
  await expect.poll(() => team.hasEnded).toBe(true);
  expect([await statusAt(first, leaving.cookie), await statusAt(second, leaving.cookie)]).toEqual([401, 401]);
  expect([other.hasEnded, script.hasEnded]).toEqual([false, false]);

  const onSqlite = await signIn(alone);
  await onSqlite.signOut();
  // It names a group that no entry named when they signed in.
  allow('sre', 'zebra');
  await Promise.all([second.restart(), alone.restart()]);
  expect([await statusAt(second, leaving.cookie), await statusAt(alone, onSqlite.cookie)]).toEqual([401, 401]);
  await expect.poll(() => statusAt(second, staying.cookie, apiPath(theirs))).toBe(200);
  expect(await statusAt(second, staying.cookie, apiPath(ours))).toBe(404);
});
