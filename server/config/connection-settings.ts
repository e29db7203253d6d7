import type { OwnAccess } from './config';
import type { Setting } from './setting';
import * as values from './values';

/** The keys of an entry under `connections`. */
export const connectionFields = {
  hostPort: { help: "a Connection's hostPort, which this entry is for", read: values.name },
  uiUrl: { help: "base of links into this Temporal's UI", read: values.baseUrl },
  tls: { help: 'whether to use TLS (default: on with any of the keys below)', read: values.boolean },
  serverName: { help: "name that the server's certificate must carry", read: values.host },
  caFile: { help: "PEM file of the CA that signed the server's certificate", read: values.path },
  certFile: { help: 'PEM file of the client certificate, for mTLS', read: values.path },
  keyFile: { help: "PEM file of the client certificate's key", read: values.path },
  apiKeyFile: { help: 'file that holds an API key', read: values.path },
};
type ConnectionKey = keyof typeof connectionFields;

export interface ConnectionSettings {
  uiUrls: Map<string, string>;
  own: OwnAccess[];
}

function readAccess(field: (key: ConnectionKey) => Setting): Omit<OwnAccess, 'hostPort'> {
  const access = {
    tls: field('tls').optional(connectionFields.tls.read),
    serverName: field('serverName').optional(connectionFields.serverName.read),
    caFile: field('caFile').optional(connectionFields.caFile.read),
    certFile: field('certFile').optional(connectionFields.certFile.read),
    keyFile: field('keyFile').optional(connectionFields.keyFile.read),
    apiKeyFile: field('apiKeyFile').optional(connectionFields.apiKeyFile.read),
  };
  if (access.certFile && !access.keyFile) field('certFile').fail('needs its key. Add keyFile.');
  if (access.keyFile && !access.certFile) field('keyFile').fail('needs its certificate. Add certFile.');
  const needsTls = (['serverName', 'caFile', 'certFile'] as const).find((key) => access[key]);
  if (access.tls === false && needsTls) field(needsTls).fail('needs TLS. Remove it, or "tls: false".');
  return access;
}

export function readConnections(entries: Setting[]): ConnectionSettings {
  const settings: ConnectionSettings = { uiUrls: new Map(), own: [] };
  const seen = new Set<string>();
  for (const entry of entries) {
    const field = entry.fields(Object.keys(connectionFields) as ConnectionKey[]);
    const hostPort = field('hostPort').read(connectionFields.hostPort.read);
    if (seen.has(hostPort.toLowerCase())) field('hostPort').fail(`${hostPort} is listed twice. Merge the two entries.`);
    seen.add(hostPort.toLowerCase());

    const uiUrl = field('uiUrl').optional(connectionFields.uiUrl.read);
    if (uiUrl) settings.uiUrls.set(hostPort, uiUrl);
    const access = readAccess(field);
    if (Object.values(access).some((value) => value !== null)) settings.own.push({ hostPort, ...access });
  }
  return settings;
}
