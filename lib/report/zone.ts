import { iso, MINUTE } from '../format/time';
import { parseOffset } from '../share/instant';

export interface Zone {
  name: string;
  /** Minutes east of UTC. */
  offsetAt(at: number): number;
}

export const zoneForms = ['UTC', 'Asia/Bangkok', '+07:00', '-0330'];

export function offsetText(offset: number): string {
  return `${offset < 0 ? '-' : '+'}${iso(Math.abs(offset) * MINUTE).slice(11, 16)}`;
}

/** An IANA name or an offset. Node 20's `Intl` takes only names. */
export function parseZone(text: string): Zone | null {
  const offset = parseOffset(text.trim());
  if (offset !== null) return { name: offset === 0 ? 'UTC' : offsetText(offset), offsetAt: () => offset };
  const name = text.trim().replace(' ', '+');
  try {
    const format = new Intl.DateTimeFormat('en', { timeZone: name, timeZoneName: 'longOffset' });
    return { name, offsetAt: (at) => parseOffset(format.format(at).split(/\s/).at(-1) ?? '') ?? 0 };
  } catch {
    return null;
  }
}

/** "2026-03-14 14:56:42". */
export function wallTime(at: number, zone: Zone): string {
  return iso(at + zone.offsetAt(at) * MINUTE)
    .slice(0, 19)
    .replace('T', ' ');
}
