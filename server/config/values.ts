import { isIP } from 'node:net';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { clip } from '@/lib/format/text';
import { formatDuration, parseDuration } from '@/lib/format/time';
import type { AddressMapping } from './config';
import type { Written } from './options';
import { nearest } from './spelling';
import { UsageError } from './usage-error';

/** Its message completes "--flag …": the cause, then the mend. */
export class BadValue extends Error {}

/** `folder` is what a relative path is relative to. */
export interface Reader<T> {
  (text: string, folder: string): T;
  /** What it accepts in the settings file. Without one, the file's schema allows any single value. */
  schema?: JsonSchema;
}

export type JsonSchema = Record<string, unknown>;

export function readWritten<T>(reader: Reader<T>, { text, origin, folder }: Written): T {
  try {
    return reader(text.trim(), folder);
  } catch (error) {
    throw error instanceof BadValue ? new UsageError(`${origin} ${error.message}`) : error;
  }
}

export function bad(text: string, wanted: string, meant: string | null = null): never {
  throw new BadValue(`cannot be "${clip(text, 200)}". Give ${wanted}.${meant ? ` Did you mean ${meant}?` : ''}`);
}

function matching(pattern: RegExp): JsonSchema {
  return { type: 'string', pattern: pattern.source };
}

/** JSON Schema's patterns have no flags. */
function anyCase(source: string): string {
  return source.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}

export function oneOf<const Choice extends string>(choices: readonly Choice[]): Reader<Choice> {
  const wanted = `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}`;
  const read = (text: string): Choice =>
    choices.find((choice) => choice === text) ?? bad(text, wanted, nearest(text, choices));
  return Object.assign(read, { schema: { enum: choices } });
}

export function name(text: string): string {
  return text || bad(text, 'a name');
}

export function path(text: string, folder: string): string {
  // No shell expands a tilde in a file, a variable or after `--flag=`.
  return text ? resolve(folder, text.replace(/^~(?=$|[/\\])/, homedir)) : bad(text, 'a path');
}

export function host(text: string): string {
  const bare = text.replace(/^\[(.*)\]$/, '$1');
  return isIP(bare) || /^[\w.-]+$/.test(bare) ? bare : bad(text, 'an address with no port, such as 127.0.0.1');
}

export function port(text: string): number {
  return /^\d+$/.test(text) && Number(text) <= 65_535 ? Number(text) : bad(text, 'a port from 0 to 65535');
}
port.schema = { anyOf: [{ type: 'integer', minimum: 0, maximum: 65_535 }, matching(/^\d+$/)] };

const namespaceForm = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

export function namespace(text: string): string {
  if (namespaceForm.test(text)) return text;
  return bad(text, 'one Kubernetes namespace: lower-case letters, digits and hyphens');
}
namespace.schema = { anyOf: [matching(namespaceForm), { type: 'integer', minimum: 0 }] };

const clusterNameForm = /^[A-Za-z0-9][\w.-]*$/;

export function clusterName(text: string): string {
  return clusterNameForm.test(text) ? text : bad(text, 'a name of letters, digits, dots and hyphens');
}
clusterName.schema = { anyOf: [matching(clusterNameForm), { type: 'number', minimum: 0 }] };

export function boolean(text: string): boolean {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  return /^(false|no|off|0)$/i.test(text) ? false : bad(text, 'true or false', nearest(text, ['true', 'false']));
}
boolean.schema = {
  anyOf: [{ type: 'boolean' }, { enum: [0, 1] }, matching(new RegExp(anyCase('^(true|yes|on|1|false|no|off|0)$')))],
};

/** "5 min" and "1 Hour 30 mins" as they must be written. A lone M could be months, so it gets no guess. */
function respelled(text: string): string | null {
  const unit = /(?<![a-z])(ms|s(?=(ec(ond)?s?)?\b)|m(?=(in(ute)?s?)?\b)|h(?=((ou)?rs?)?\b)|d(?=(ays?)?\b))[a-z]*/g;
  const short = text.toLowerCase().replace(/\d+/g, ' $&').replace(unit, '$1').replaceAll(' ', '');
  return parseDuration(short) === null || /\dM$/.test(text) ? null : short;
}

export function duration(leastMs: number, mostMs = Number.MAX_SAFE_INTEGER): Reader<number> {
  const read = (text: string): number => {
    const wanted = 'a duration with its unit, such as 15s, 2m, 1h30m or 90d';
    const ms = parseDuration(text) ?? bad(text, wanted, respelled(text));
    if (ms < leastMs) bad(text, `at least ${formatDuration(leastMs)}`);
    return ms > mostMs ? bad(text, `at most ${formatDuration(mostMs)}`) : ms;
  };
  const form = matching(/^((\d+(\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h|d))+$/);
  return Object.assign(read, { schema: leastMs > 0 ? form : { anyOf: [form, { enum: [0, '0'] }] } });
}

export function parseHttpUrl(text: string): URL | null {
  return /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : null;
}

export function baseUrl(text: string): string {
  const url = parseHttpUrl(text);
  if (url?.username || url?.password) throw new BadValue('holds a password, which every link would show. Remove it.');
  if (!url || url.search || url.hash) return bad(text, 'a URL that begins with https:// or http:// and has no ? or #');
  return url.origin + url.pathname.replace(/\/+$/, '');
}
baseUrl.schema = matching(new RegExp(`^${anyCase('https?')}://[^/?#@]+(/[^?#]*)?$`));

const mappingForm = /^(?:([\w.-]+)\/)?([^=\s]+:[^=\s]+)\s*=\s*((?:[\w.-]+|\[[\da-fA-F:]+\]):(\d+))$/;

export function addressMapping(text: string): AddressMapping {
  const [, cluster = null, from, to, toPort] = text.match(mappingForm) ?? [];
  if (from && to && Number(toPort) > 0 && Number(toPort) <= 65_535) return { cluster, from, to };
  return bad(
    text,
    '[CLUSTER/]FROM=TO with a host and port on each side, such as temporal.temporal:7233=127.0.0.1:7233',
  );
}
addressMapping.schema = matching(mappingForm);

const addressPatternForm = /^([\w.*-]+|\[[\da-fA-F:*]+\])(:[\d*]{1,5})?$/;

export function addressPattern(text: string): string {
  if (addressPatternForm.test(text)) return text;
  return bad(text, 'a host and port, or a host alone, in which * matches any text, such as *.tmprl.cloud:7233');
}
addressPattern.schema = matching(addressPatternForm);

/** Never quotes the text, which holds a password in a place that a malformed URL does not reveal. */
export function databaseUrl(text: string): string {
  if (!/^postgres(ql)?:\/\//.test(text)) throw new BadValue('must begin with postgres:// or postgresql://.');
  // A URL for a Unix socket may have a user and no host.
  const parsable = URL.canParse(text) || URL.canParse(text.replace('@/', '@socket/'));
  // An unencoded / ? or # in a password can leave a valid URL, with the rest of it in the path.
  if (parsable && !/^[^:]+:\/\/[^/?#@]*:[^/?#@]*[/?#][^=]*@|#/.test(text)) return text;
  throw new BadValue(
    'is not a valid URL. Give postgres://USER:PASSWORD@HOST:PORT/NAME, with the password percent-encoded.',
  );
}
databaseUrl.schema = matching(/^postgres(ql)?:\/\//);
