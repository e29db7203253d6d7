import { iso, MINUTE } from '../format/time';

/** One instant in each form that `parseInstant` reads. */
export const instantForms = [
  '2026-03-14T07:56:42Z',
  '2026-03-14T14:56:42.000+07:00',
  '2026-03-14 14:56:42 +0700',
  '1773475002 (Unix seconds)',
  '1773475002000 (Unix milliseconds)',
];

/** Minutes east of UTC. A URL turns a `+` into a space, so the sign may be missing. */
export function parseOffset(text: string): number | null {
  if (/^(z|utc|gmt)$/i.test(text)) return 0;
  const [, sign, hours, minutes = '0'] = /^(?:utc|gmt)?([+ -]?)([01]?\d|2[0-3])(?::?([0-5]\d))?$/i.exec(text) ?? [];
  return hours === undefined ? null : (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

// Go prints a zone's name after its offset, and so do Alertmanager's templates.
const dateTime =
  /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d+))?)? ?(Z|UTC|GMT|[+ -]\d\d(?::?\d\d)?)(?:(?<=\d{4}) [A-Z]{3,5})?$/i;

/** Null for a time with no zone and for a day that does not exist, both of which `Date.parse` would guess at. */
export function parseInstant(pasted: string): number | null {
  const text = pasted.trim();
  if (/^\d{9,10}(\.\d+)?$/.test(text)) return Math.round(Number(text) * 1000);
  if (/^\d{12,13}$/.test(text)) return Number(text);
  const [, date, clock, seconds = '00', fraction = '', zone = ''] = dateTime.exec(text) ?? [];
  const wall = `${date}T${clock}:${seconds}.${fraction.padEnd(3, '0').slice(0, 3)}Z`;
  const at = Date.parse(wall);
  const offset = parseOffset(zone);
  return offset === null || Number.isNaN(at) || iso(at) !== wall ? null : at - offset * MINUTE;
}

/** "2026-03-14 07:56:42 UTC". */
export function utcText(at: string): string {
  return `${at.slice(0, 10)} ${at.slice(11, 19)} UTC`;
}
