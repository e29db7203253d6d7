import { iso, MINUTE } from '../format/time';
import type { Link } from '../views';

/** A link out of Rollcall. `url` holds placeholders such as `{pod}`. */
export interface LinkTemplate {
  label: string;
  url: string;
}

export const placeholders = [
  'cluster',
  'namespace',
  'name',
  'owner',
  'build',
  'queue',
  'pod',
  'rule',
  'temporalNamespace',
  'from',
  'to',
  'fromMs',
  'toMs',
] as const;
export type LinkValues = Partial<Record<(typeof placeholders)[number], string | undefined>>;

// Only a bare word in braces, so that the JSON in a Grafana or Kibana URL passes through.
const placeholder = /\{([A-Za-z]+)\}/g;

function namesIn(template: string): string[] {
  return [...template.matchAll(placeholder)].map((match) => match[1] ?? '');
}

/** Why a template cannot be used; null when it can. */
export function templateProblem(template: string): string | null {
  if (!/^https?:\/\/[^/]/i.test(template)) return 'must begin with http:// or https://';
  const unknown = namesIn(template).find((name) => !placeholders.some((known) => known === name));
  return unknown ? `has the unknown placeholder {${unknown}}; use one of ${placeholders.join(', ')}` : null;
}

/** Percent-encodes all but unreserved characters, so that a value is text in any part of a URL. */
export function encode(value: string): string {
  if (/^[\w.~-]*$/.test(value)) return value;
  return encodeURIComponent(value.replace(/\p{Surrogate}/gu, '\uFFFD')).replace(
    /[!'()*]/g,
    (letter) => `%${letter.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

/** The links whose every placeholder has a value. With `using`, only those that hold that placeholder. */
export function fillLinks(templates: LinkTemplate[], values: LinkValues, using?: keyof LinkValues): Link[] {
  const lookUp = (name: string): string | undefined =>
    Object.hasOwn(values, name) ? values[name as keyof LinkValues] : undefined;
  return templates
    .filter(({ url }) => namesIn(url).every((name) => lookUp(name) !== undefined))
    .filter(({ url }) => !using || namesIn(url).includes(using))
    .map(({ label, url }) => ({ label, url: url.replace(placeholder, (_, name) => encode(lookUp(name) ?? '')) }));
}

const RANGE_STEP = 5 * MINUTE;

/** Rounded outwards, so that a link does not change with every reading. */
export function timeRange(from: number, to: number): LinkValues {
  const start = Math.floor(from / RANGE_STEP) * RANGE_STEP;
  const end = (Math.floor(to / RANGE_STEP) + 1) * RANGE_STEP;
  return { from: iso(start), to: iso(end), fromMs: String(start), toMs: String(end) };
}
