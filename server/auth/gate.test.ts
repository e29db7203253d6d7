import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../http/server';
import { getDashboard } from '../monitor/accessor';
import { silentLog } from '../monitor/testing/rig';
import { createGate } from './gate';

const TOKEN = 'a-token-for-these-tests';
const access = [
  { groups: ['shop', 'käufer'], emails: [], namespaces: ['shop-*'] },
  { groups: ['pay'], emails: ['kim@example.com'], namespaces: ['prod/pay'] },
];
const places = ['prod/shop-eu', 'staging/shop-us', 'prod/workshop-eu', 'prod/pay', 'staging/pay'];
const deployments = places.map((place) => {
  const [cluster, namespace] = place.split('/');
  return { cluster, namespace, health: 'unknown', findings: [] };
});
const pages = {
  async handle(_, response) {
    await new Promise(setImmediate);
    const shown = getDashboard().fleet().deployments;
    response.end(shown.map(({ cluster, namespace }) => `${cluster}/${namespace}`).join(' '));
  },
  close: async () => {},
};

async function ask(headers, proxy = '127.0.0.1') {
  const trusted = [{ address: proxy, prefix: 32 }];
  const auth = { mode: 'proxy', tokens: [TOKEN], header: 'User', groupsHeader: 'Groups', trusted, access };
  const site = { host: '127.0.0.1', port: 0, publicUrl: null, basePath: '', auth };
  const server = await listen(site, createGate(site, null, silentLog), silentLog);
  onTestFinished(() => server.close());
  server.serve(pages, { fleet: () => ({ deployments }) });
  const [response] = await once(request(`${server.url}/api/v1/deployments`, { headers }).end(), 'response');
  return response.statusCode === 200 ? text(response) : response.resume().statusCode;
}

test.each([
  [{ user: 'a', groups: 'shop' }, 'prod/shop-eu staging/shop-us'],
  [{ user: 'a', groups: ' staff , pay,shop,' }, 'prod/shop-eu staging/shop-us prod/pay'],
  [{ user: 'a', groups: Buffer.from('käufer').toString('latin1') }, 'prod/shop-eu staging/shop-us'],
  [{ user: 'Kim@Example.com' }, 'prod/pay'],
  [{ authorization: `Bearer ${TOKEN}` }, places.join(' ')],
  [{ user: 'a' }, 403],
  [{ user: 'shop', groups: 'Shop,shop-admins,*' }, 403],
  [{ user: 'a', 'x-forwarded-groups': 'shop' }, 403],
  [{ user: 'a', groups: ['shop', 'staff'] }, 401],
  [{ groups: 'shop' }, 401],
])('behind the proxy, %j gets %j', async (headers, expected) => {
  expect(await ask(headers)).toBe(expected);
});

test('groups count only from the trusted proxy', async () => {
  expect(await ask({ user: 'a', groups: 'shop' }, '127.0.0.2')).toBe(401);
});

test('outside a request there is no dashboard', () => {
  expect(getDashboard).toThrow('No request has passed the sign-in');
});
