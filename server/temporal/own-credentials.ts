import { readFile } from 'node:fs/promises';
import { type ClientConfigProfile, type ConfigDataSource, loadClientConfigProfile } from '@temporalio/envconfig';
import type { ConnectionEntry } from '../config/connections';
import { type Credentials, headerValue } from './credentials';
import { AccessError } from './errors';

/** Credentials of our own, and the one address that they are for. */
export interface OwnCredentials {
  address: string;
  /** Reads its files afresh. */
  load(): Promise<Credentials>;
}

interface Sources {
  tls: boolean | null;
  serverName: string | null;
  ca: ConfigDataSource | undefined;
  crt: ConfigDataSource | undefined;
  key: ConfigDataSource | undefined;
  apiKey: ConfigDataSource | undefined;
  headers: Record<string, string>;
}

const PROFILE = "Temporal's variables or profile";

async function read(source: ConfigDataSource): Promise<Buffer> {
  if ('data' in source) return Buffer.from(source.data);
  return readFile(source.path).catch((error: NodeJS.ErrnoException) => {
    throw new AccessError('credentials', `Cannot read ${source.path} (${error.code})`);
  });
}

function holderOf(source: ConfigDataSource): string {
  return 'path' in source ? source.path : PROFILE;
}

function toOwn(from: Credentials['from'], address: string, sources: Sources): OwnCredentials[] {
  const { serverName, ca, crt, key, apiKey } = sources;
  const headers = Object.entries(sources.headers);
  const impliesTls = Boolean(serverName || ca || crt || key || apiKey);
  if (sources.tls === null && !impliesTls && headers.length === 0) return [];
  const tls = sources.tls ?? impliesTls;
  const load = async (): Promise<Credentials> => {
    const half = crt && key ? undefined : (crt ?? key);
    if (half) throw new AccessError('credentials', `${holderOf(half)}: a client certificate and its key go together`);
    return {
      from,
      tls,
      serverName,
      ca: tls && ca ? await read(ca) : null,
      pair: tls && crt && key ? { holder: holderOf(crt), crt: await read(crt), key: await read(key) } : null,
      apiKey: apiKey ? headerValue(await read(apiKey), `The API key in ${holderOf(apiKey)}`) : null,
      headers: Object.fromEntries(
        headers.map(([name, value]) => [name, headerValue(value, `The header ${name} in ${PROFILE}`)]),
      ),
    };
  };
  return [{ address, load }];
}

export function fromSettings(entries: ConnectionEntry[]): OwnCredentials[] {
  const file = (path: string | null): ConfigDataSource | undefined => (path ? { path } : undefined);
  return entries.flatMap(({ hostPort, tls, serverName, caFile, certFile, keyFile, apiKeyFile }) =>
    toOwn('settings', hostPort, {
      tls,
      serverName,
      ca: file(caFile),
      crt: file(certFile),
      key: file(keyFile),
      apiKey: file(apiKeyFile),
      headers: {},
    }),
  );
}

function fromProfile({ address = '', apiKey, tls, grpcMeta = {} }: ClientConfigProfile): OwnCredentials[] {
  return toOwn('environment', String(address), {
    tls: tls ? !tls.disabled : null,
    serverName: tls?.serverName ?? null,
    ca: tls?.serverCACert,
    crt: tls?.clientCert,
    key: tls?.clientKey,
    apiKey: apiKey ? { data: String(apiKey) } : undefined,
    headers: grpcMeta,
  });
}

/** The TOML parser's own errors quote the file, keys and all. */
function faultOf(error: unknown): string {
  const { line, code, path, message } = error as NodeJS.ErrnoException & { line?: number };
  if (line) return `line ${line} of the profile file is not valid TOML`;
  if (code && path) return `cannot read ${path} (${code})`;
  return /^(Profile '|Cannot specify both)/.test(message) ? message : 'the profile file has no [profile.NAME] table';
}

/** From Temporal's standard variables and profile file. `faults` says why some of them are not used. */
export function fromEnvironment(environment: NodeJS.Dict<string>): { own: OwnCredentials[]; faults: string[] } {
  const overrideEnvVars = Object.fromEntries(
    Object.entries(environment).filter((entry): entry is [string, string] => Boolean(entry[1])),
  );
  const faults = new Set<string>();
  const load = (only: { disableEnv?: true; disableFile?: true }): ClientConfigProfile | null => {
    try {
      return loadClientConfigProfile({ overrideEnvVars, ...only });
    } catch (error) {
      faults.add(`${PROFILE} cannot be used: ${faultOf(error)}`);
      return null;
    }
  };
  const file = load({ disableEnv: true });
  const address = overrideEnvVars.TEMPORAL_ADDRESS;
  // Temporal's own merge would send the profile's key to the variable's address.
  const areApart = !file || Boolean(file.address && address && file.address !== address);
  const profiles = areApart ? [load({ disableFile: true }), file] : [load({})];
  const own = profiles.flatMap((profile) => (profile ? fromProfile(profile) : []));
  if (own.some((each) => !each.address)) {
    faults.add(
      `${PROFILE} name no address, so their credentials go nowhere: set TEMPORAL_ADDRESS to the Connection's hostPort`,
    );
  }
  return { own: own.filter((each) => each.address), faults: [...faults] };
}
