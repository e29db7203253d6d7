import type { z } from 'zod';
import { boolean, entry, listOf, name, optional } from '@/lib/settings/values';
import { baseUrl, host, path } from './values';

function connection(folder: string) {
  return entry({
    hostPort: name.describe("a Connection's hostPort, which this entry is for"),
    uiUrl: optional(baseUrl, "base of links into this Temporal's UI; it beats --temporal-ui-url"),
    tls: optional(boolean, 'whether to use TLS (default: on with any of the keys below)'),
    serverName: optional(host, "name that the server's certificate must carry"),
    caFile: optional(path(folder), "PEM file of the CA that signed the server's certificate"),
    certFile: optional(path(folder), 'PEM file of the client certificate, for mTLS'),
    keyFile: optional(path(folder), "PEM file of the client certificate's key"),
    apiKeyFile: optional(path(folder), 'file that holds an API key'),
  });
}

/** Our own way into one Temporal address. It is never used for another. */
export type ConnectionEntry = z.output<ReturnType<typeof connection>>;

export function connections(folder: string): z.ZodType<ConnectionEntry[]> {
  return listOf(connection(folder)).superRefine((entries, context) => {
    const addresses = entries.map(({ hostPort }) => hostPort.toLowerCase());
    for (const [index, each] of entries.entries()) {
      const refuse = (key: keyof ConnectionEntry, message: string): void =>
        context.addIssue({ code: 'custom', path: [index, key], message });
      if (addresses.indexOf(each.hostPort.toLowerCase()) < index) {
        refuse('hostPort', `${each.hostPort} is listed twice. Merge the two entries.`);
      }
      if (each.certFile && !each.keyFile) refuse('certFile', 'needs its key. Add keyFile.');
      if (each.keyFile && !each.certFile) refuse('keyFile', 'needs its certificate. Add certFile.');
      const needsTls = (['serverName', 'caFile', 'certFile'] as const).find((key) => each[key]);
      if (each.tls === false && needsTls) refuse(needsTls, 'needs TLS. Remove it, or "tls: false".');
    }
  });
}
