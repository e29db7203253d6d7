import { expect, onTestFinished, test, vi } from 'vitest';
import { Cookies } from './cookies';
import { Seal } from './seal';
import { Sessions } from './sessions';

const identity = { name: 'on-call', email: null, groups: ['sre'] };

function replica({ secret = 'shared', purpose = 'session', groups = ['sre'], publicUrl = null, basePath = '' } = {}) {
  const config = { allowed: { groups, emails: [], domains: [] }, sessionLifetimeMs: 60_000 };
  return new Sessions(config, new Cookies({ publicUrl, basePath }), new Seal(secret, purpose));
}

async function signIn(sessions) {
  const appendHeader = vi.fn();
  await sessions.start({ appendHeader }, identity);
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
