import { expect, onTestFinished, test, vi } from 'vitest';
import { MOST_GROUPS } from '../config/access';
import { Cookies } from './cookies';
import { GroupCodec } from './group-codec';
import { Seal } from './seal';
import { Sessions } from './sessions';

const identity = { name: 'on-call', email: null, groups: ['sre'] };

function replica({
  secret = 'shared',
  purpose = 'session',
  groups = ['sre'],
  publicUrl = null,
  basePath = '',
  named = null,
} = {}) {
  const config = {
    allowed: { groups, emails: [], domains: [] },
    access: named && [{ groups: named }],
    sessionLifetimeMs: 60_000,
  };
  return new Sessions(
    config,
    new Cookies({ publicUrl, basePath }),
    new Seal(secret, purpose),
    new GroupCodec(secret, named ?? []),
    { has: async () => false },
  );
}

async function signIn(sessions, person = identity) {
  const appendHeader = vi.fn();
  await sessions.start({ appendHeader }, person);
  const setCookie = appendHeader.mock.calls[0][1];
  return { setCookie, request: { headers: { cookie: `other=1; ${setCookie.split(';')[0]}` } } };
}

test('a session holds on a replica with the same secret and allow-list, and nowhere else', async () => {
  const { request } = await signIn(replica());
  expect(await replica().find(request)).toMatchObject(identity);
  for (const other of [{ secret: 'other' }, { purpose: 'attempt' }, { groups: ['dev'] }]) {
    expect(await replica(other).find(request)).toBeNull();
  }
  const changed = request.headers.cookie.replace(
    /\.(.)([^.]+)$/,
    (_, first, rest) => `.${first === 'A' ? 'B' : 'A'}${rest}`,
  );
  expect(await replica().find({ headers: { cookie: changed } })).toBeNull();
});

test('a cookie that outlives its session is refused', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const { request } = await signIn(replica());
  vi.advanceTimersByTime(59_999);
  expect(await replica().find(request)).not.toBeNull();
  vi.advanceTimersByTime(1);
  expect(await replica().find(request)).toBeNull();
});

test.each([
  [{}, 'rollcall_session=; Max-Age=60; Path=/; HttpOnly; SameSite=Lax'],
  [{ publicUrl: 'https://a.example' }, '__Host-rollcall_session=; Max-Age=60; Path=/; HttpOnly; SameSite=Lax; Secure'],
  [
    { publicUrl: 'https://a.example/r', basePath: '/r' },
    '__Secure-rollcall_session=; Max-Age=60; Path=/r; HttpOnly; SameSite=Lax; Secure',
  ],
])('with %j, sets %s', async (site, expected) => {
  const { setCookie, request } = await signIn(replica(site));
  expect(setCookie.replace(/=[^;]+/, '=')).toBe(expected);
  expect(await replica(site).find(request)).not.toBeNull();
});

const teams = (count) => Array.from({ length: count }, (_, index) => `CN=team-${index},OU=Groups,DC=corp,DC=example`);

test.each([3, 250])('a changed access applies to the session of someone in %i groups', async (count) => {
  const groups = ['sre', ...teams(count)];
  const { request } = await signIn(replica(), { ...identity, groups });
  const seenWith = async (named) => (await replica({ named }).find(request)).accessGroups;
  expect(await seenWith(['dev', groups.at(-1)])).toEqual([groups.at(-1)]);
  expect(await seenWith(['dev'])).toEqual([]);
});

test.each([0, 200, 240, 260, 280, 300, 2000, MOST_GROUPS])(
  '%i groups fit in a cookie, and all count',
  async (count) => {
    const named = teams(MOST_GROUPS);
    const person = { name: '名'.repeat(100), email: `${'a'.repeat(64)}@${'b'.repeat(255)}`, groups: ['sre'] };
    const held = named.slice(MOST_GROUPS - count);
    const site = { named, publicUrl: 'https://a.example/r', basePath: '/r' };
    const { setCookie, request } = await signIn(replica(site), { ...person, groups: ['sre', ...held] });
    expect(setCookie.length).toBeLessThan(4096);
    expect((await replica(site).find(request)).accessGroups).toEqual(held);
  },
);

test('someone in more groups than fit signs in again when access names other groups', async () => {
  const { request } = await signIn(replica({ named: ['dev', 'sre'] }), { ...identity, groups: ['sre', ...teams(600)] });
  expect(await replica({ named: ['dev', 'sre'] }).find(request)).toMatchObject({ accessGroups: ['sre'] });
  expect(await replica({ named: ['dev', 'ops'] }).find(request)).toBeNull();
});

test('a session from before access existed holds only without it', async () => {
  const until = Date.now() + 60_000;
  const sealed = await new Seal('shared', 'session').close({ ...identity, id: 'old', until }, until);
  const request = { headers: { cookie: `rollcall_session=${sealed}` } };
  expect(await replica().find(request)).toMatchObject(identity);
  expect(await replica({ named: ['sre'] }).find(request)).toBeNull();
});
