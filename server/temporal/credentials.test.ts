import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ServerCredentials, status } from '@grpc/grpc-js';
import { generate } from 'selfsigned';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { Failure } from '../kubernetes/failure';
import { FakePortForward } from '../kubernetes/testing/fake-port-forward';
import { FakeTemporal } from './testing/fake-temporal';
import { connect, orders, queue } from './testing/harness';

const NAMED = 'temporal.test:7233';
const SERVICE = 'frontend.temporal.svc:7233';
const withKey = { apiKeySecret: { name: 'key', key: 'token' }, caSecret: 'ca' };

let home: string;
beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'rollcall-'));
  return () => rmSync(home, { recursive: true });
});

function write(name, content) {
  mkdirSync(dirname(join(home, name)), { recursive: true });
  writeFileSync(join(home, name), content);
  return join(home, name);
}

function certificate(host: string) {
  const extensions = [
    { name: 'basicConstraints', cA: true },
    { name: 'subjectAltName', altNames: [{ type: 2, value: host }] },
  ];
  return generate([{ name: 'commonName', value: host }], { keyType: 'ec', algorithm: 'sha256', extensions });
}

async function secured({ clientCa = null, host = 'temporal.test' } = {}) {
  const own = await certificate(host);
  const pair = { private_key: Buffer.from(own.private), cert_chain: Buffer.from(own.cert) };
  const temporal = await new FakeTemporal().start(
    ServerCredentials.createSsl(clientCa && Buffer.from(clientCa), [pair], !!clientCa),
  );
  const temporalAddresses = [{ cluster: null, from: NAMED, to: temporal.address }];
  return { temporal, ca: own.cert, caFile: write('ca.pem', own.cert), temporalAddresses };
}

const keysSent = (temporal) => [...new Set(temporal.calls.map(({ headers }) => headers.authorization))];
const unset = { tls: null, serverName: null, caFile: null, certFile: null, keyFile: null, apiKeyFile: null };
const ownKey = (hostPort, more = {}) => ({ ...unset, hostPort, apiKeyFile: write('key', '\ufeffours\r\n'), ...more });

describe("a Connection's Secret", () => {
  test("mTLS works through a mapped address, with the certificate checked against the Connection's host", async () => {
    const client = await certificate('worker.test');
    const { ca, temporalAddresses } = await secured({ clientCa: client.cert });
    const secrets = { 'shop/mtls': { 'tls.crt': client.cert, 'tls.key': client.private, 'ca.crt': ca } };
    const site = connect(NAMED, { access: { mutualTlsSecret: 'mtls' }, secrets, config: { temporalAddresses } });
    expect(await site.outcome()).toBeNull();
    expect(site.access()).toEqual({
      connections: ['shop/temporal'],
      mode: 'mtls',
      credentialsFrom: 'connection',
      route: 'mapped',
      certificate: { holder: 'shop/mtls', endsAt: expect.toSatisfy((at) => at > Date.now()) },
      missingFeatures: [],
    });
  });

  test("an API key is sent over TLS, and a namespace without the Secret does not borrow another's", async () => {
    const { temporal, ca, temporalAddresses } = await secured();
    const secrets = { 'shop/key': { token: 'k-123\n' }, 'shop/ca': { 'ca.crt': ca } };
    const { source, facts, follow, until } = connect(NAMED, {
      access: withKey,
      secrets,
      config: { temporalAddresses },
    });
    const stranger = { ...orders, namespace: 'other' };
    follow({ queues: [queue] });
    follow({ queues: [queue] }, stranger);
    await until((each) => each.queues[0]);
    expect(keysSent(temporal)).toEqual(['Bearer k-123']);
    expect(await until((each) => each.problem, stranger)).toMatchObject({ kind: 'forbidden' });
    expect(facts(stranger).queues).toEqual([]);
    const permission = { verbs: ['get'], resource: 'secrets', namespace: 'other', name: 'ca' };
    expect(source.statuses()[1].access.obstacle).toEqual({ permission });
  });

  test('an untrusted certificate is a TLS problem, and the key is not sent', async () => {
    const { temporal, temporalAddresses } = await secured();
    const setting = { access: { ...withKey, caSecret: null }, secrets: { 'shop/key': { token: 'k-123' } } };
    expect(await connect(NAMED, { ...setting, config: { temporalAddresses } }).outcome()).toMatchObject({
      kind: 'tls',
    });
    expect(temporal.calls).toEqual([]);
  });

  test("a key that is not the certificate's names the Secret", async () => {
    const secrets = { 'shop/mtls': { 'tls.crt': (await certificate('a')).cert, 'tls.key': 'MARKER' } };
    const { address } = await new FakeTemporal().start();
    const { detail } = await connect(address, { access: { mutualTlsSecret: 'mtls' }, secrets }).outcome();
    expect(detail).toBe('The certificate in shop/mtls and its key are not a pair in PEM form');
  });

  test('a new key is used before the old one fails, outlasts an API server outage, and ends with the permission', async () => {
    const { temporal, ca, temporalAddresses } = await secured();
    const secrets = { 'shop/key': { token: 'old' }, 'shop/ca': { 'ca.crt': ca } };
    const site = connect(NAMED, { access: withKey, secrets, config: { temporalAddresses }, pollIntervalMs: 10 });
    site.follow({ queues: [queue] });
    await site.until((facts) => facts.queues[0]);
    secrets['shop/key'] = { token: 'new' };
    await site.until(() => keysSent(temporal).includes('Bearer new'));

    const outage = vi.fn(() => new Failure('refused', 'down'));
    Object.defineProperty(secrets, 'shop/key', { get: outage, configurable: true });
    await site.until(() => outage.mock.calls.length > 1);
    expect(site.facts().problem).toBeNull();
    delete secrets['shop/key'];
    expect(await site.until((facts) => facts.problem)).toMatchObject({ kind: 'forbidden' });
  });
});

describe('our settings', () => {
  test("win over the Connection's Secret, and take no server name from it", async () => {
    const { temporal, caFile, temporalAddresses } = await secured();
    const config = { temporalAddresses, connections: [ownKey('Temporal.test', { caFile })] };
    const site = connect(NAMED, { access: { ...withKey, serverName: 'other.test' }, config });
    expect(await site.outcome()).toBeNull();
    expect(keysSent(temporal)).toEqual(['Bearer ours']);
    expect(site.access()).toMatchObject({ mode: 'api-key', credentialsFrom: 'settings' });
  });

  test('give mTLS from files', async () => {
    const client = await certificate('rollcall.test');
    const { temporal, caFile } = await secured({ clientCa: client.cert });
    const files = { caFile, certFile: write('crt', client.cert), keyFile: write('key', client.private) };
    const connections = [{ ...unset, hostPort: temporal.address, serverName: 'temporal.test', ...files }];
    const site = connect(temporal.address, { config: { connections } });
    expect(await site.outcome()).toBeNull();
    expect(site.access()).toMatchObject({ mode: 'mtls', certificate: { holder: files.certFile } });
  });

  test('are not sent to another port of the same host', async () => {
    const [named, other] = [await new FakeTemporal().start(), await new FakeTemporal().start()];
    const config = { connections: [ownKey(named.address, { tls: false })] };
    for (const { address } of [named, other]) expect(await connect(address, { config }).outcome()).toBeNull();
    expect([keysSent(named), keysSent(other)]).toEqual([['Bearer ours'], [undefined]]);
  });

  test('follow a mapping only to a server that proves to be the one they name', async () => {
    const { temporal, caFile, temporalAddresses } = await secured({ host: 'impostor.test' });
    const setting = (more) => ({
      access: { serverName: 'impostor.test' },
      config: { temporalAddresses, connections: [ownKey(NAMED, more)] },
    });
    expect(await connect(NAMED, setting({ caFile })).outcome()).toMatchObject({ kind: 'tls' });
    expect((await connect(NAMED, setting({ tls: false })).outcome()).detail).toContain('are not sent: without TLS');
    expect(temporal.calls).toEqual([]);
  });

  test.each([
    ['the named server', SERVICE, 'frontend.temporal.svc', {}, {}, null],
    ['a pod with another certificate', SERVICE, 'impostor.test', {}, {}, /does not match|altnames/],
    ['a tunnel without TLS', SERVICE, 'frontend.temporal.svc', { tls: false }, {}, /end of the tunnel/],
    ['one of several clusters', SERVICE, 'frontend.temporal.svc', {}, { dialsClusterLocal: false }, /each cluster/],
    ['a bare name', 'frontend:7233', 'frontend', {}, {}, /another Service in each namespace/],
  ])('through the tunnel, with %s', async (_, hostPort, host, more, options, refusal) => {
    const { temporal, caFile } = await secured({ host });
    const api = await new FakePortForward().start();
    Object.assign(api, { namespaces: ['temporal', 'shop'], pods: [{ name: 'a', backend: temporal.address }] });
    const config = { connections: [ownKey(hostPort, { caFile, ...more })] };
    const problem = await connect(hostPort, { server: api.url, config, ...options }).outcome();
    expect(problem?.detail ?? null).toEqual(refusal && expect.stringMatching(refusal));
    expect(keysSent(temporal)).toEqual(refusal ? [] : ['Bearer ours']);
  });

  test('stay out of a refusal that quotes them', async () => {
    const temporal = await new FakeTemporal().start();
    const details = 'Bearer ours has expired';
    temporal.handlers.DescribeWorkerDeployment = () => Promise.reject({ code: status.UNAUTHENTICATED, details });
    const config = { connections: [ownKey(temporal.address, { tls: false })] };
    expect((await connect(temporal.address, { config }).outcome()).detail).toBe('Bearer … has expired');
  });

  test('stay out of a refusal that arrives after they were replaced', async () => {
    const temporal = await new FakeTemporal().start();
    const refusals = [];
    temporal.handlers.DescribeWorkerDeployment = () => new Promise((_, reject) => refusals.push(reject));
    const site = connect(temporal.address, {
      config: { connections: [ownKey(temporal.address, { tls: false })] },
      pollIntervalMs: 10,
    });
    site.follow({ queues: [queue] });
    await site.until((facts) => refusals[0] && facts.queues[0]);
    renameSync(write('next', 'newer'), join(home, 'key'));
    await site.until(() => keysSent(temporal).includes('Bearer newer'));
    refusals[0]({ code: status.UNAUTHENTICATED, details: 'Bearer ours has expired' });
    expect((await site.until((facts) => facts.problem)).detail).toBe('Bearer … has expired');
  });

  test('name the file that cannot be read', async () => {
    const { address } = await new FakeTemporal().start();
    const connections = [{ ...unset, hostPort: address, apiKeyFile: join(home, 'gone') }];
    expect((await connect(address, { config: { connections } }).outcome()).detail).toBe(
      `Cannot read ${home}/gone (ENOENT)`,
    );
  });
});

describe("Temporal's variables and profile", () => {
  const profile = (text) => ({ TEMPORAL_CONFIG_FILE: write('temporal.toml', text) });

  test('stand in for a Secret that we may not read, but not for one that we may', async () => {
    const { temporal, ca, caFile, temporalAddresses } = await secured();
    const toml = `[profile.prod]\naddress = "${NAMED}"\napi_key = "ours"\ntls.server_ca_cert_path = '${caFile}'\ngrpc_meta.team = "a"`;
    const setting = {
      access: withKey,
      config: { temporalAddresses },
      env: { ...profile(toml), TEMPORAL_PROFILE: 'prod' },
    };
    const site = connect(NAMED, setting);
    expect(await site.outcome()).toBeNull();
    expect(site.access().credentialsFrom).toBe('environment');
    expect(temporal.calls[0].headers).toMatchObject({ team: 'a', 'temporal-namespace': 'default' });
    const secrets = { 'shop/key': { token: 'theirs' }, 'shop/ca': { 'ca.crt': ca } };
    expect(await connect(NAMED, { ...setting, secrets }).outcome()).toBeNull();
    expect(keysSent(temporal)).toEqual(['Bearer ours', 'Bearer theirs']);
  });

  test('a token in a header stays out of a refusal that quotes it', async () => {
    const temporal = await new FakeTemporal().start();
    const details = 'the token MARKER-123 of team a has expired for payments.a1b2c';
    temporal.handlers.DescribeWorkerDeployment = () => Promise.reject({ code: status.UNAUTHENTICATED, details });
    const headers = {
      TEMPORAL_GRPC_META_AUTHORIZATION: 'Bearer MARKER-123',
      TEMPORAL_GRPC_META_TEAM: 'a',
      TEMPORAL_GRPC_META_TEMPORAL_NAMESPACE: 'payments.a1b2c',
    };
    const env = { ...profile('[profile.default]'), ...headers, TEMPORAL_ADDRESS: temporal.address };
    expect((await connect(temporal.address, { env }).outcome()).detail).toBe(
      'the token … of team a has expired for payments.a1b2c',
    );
  });

  test("TEMPORAL_ADDRESS does not redirect a profile's key", async () => {
    const [named, other] = [await new FakeTemporal().start(), await new FakeTemporal().start()];
    const toml = `[profile.default]\naddress = "${named.address}"\napi_key = "ours"\ntls.disabled = true`;
    const env = { ...profile(toml), TEMPORAL_ADDRESS: other.address };
    for (const { address } of [named, other]) expect(await connect(address, { env }).outcome()).toBeNull();
    expect([keysSent(named), keysSent(other)]).toEqual([['Bearer ours'], [undefined]]);
  });

  test.each([
    [() => ({ TEMPORAL_API_KEY: 'MARKER', TEMPORAL_TLS: 'false' }), /name no address.*set TEMPORAL_ADDRESS/],
    [() => profile('[profile.default]\napi_key = "MARKER'), /line 2 of the profile file is not valid TOML/],
    [() => profile('api_key = "MARKER"'), /no \[profile.NAME\] table/],
    [() => ({ TEMPORAL_PROFILE: 'gone' }), /Profile 'gone' not found/],
  ])('fault %# is named once, sends nothing, and stops no other connection', async (env, message) => {
    const temporal = await new FakeTemporal().start();
    const log = { warn: vi.fn() };
    expect(await connect(temporal.address, { env: env(), log }).outcome()).toBeNull();
    const { detail } = await connect(temporal.address, { env: env(), access: withKey }).outcome();
    expect(log.warn.mock.calls).toEqual([[expect.stringMatching(message)]]);
    expect(detail).toMatch(message);
    expect(detail).not.toContain('MARKER');
    expect(keysSent(temporal)).toEqual([undefined]);
  });
});
