import { compareText } from '../format/text';
import { iso, MINUTE } from '../format/time';
import { parseOffset } from '../share/instant';

export interface Zone {
  name: string;
  /** Minutes east of UTC. */
  offsetAt(at: number): number;
}

export const zoneForms = ['UTC', 'Asia/Bangkok', '+07:00', '-0330'];

export const UTC: Zone = { name: 'UTC', offsetAt: () => 0 };

/** `Intl` accepts today's names of these cities, but lists them under the ones that it first knew. */
const renamed: Record<string, string> = {
  'Africa/Asmera': 'Africa/Asmara',
  'America/Coral_Harbour': 'America/Atikokan',
  'America/Godthab': 'America/Nuuk',
  'Asia/Calcutta': 'Asia/Kolkata',
  'Asia/Katmandu': 'Asia/Kathmandu',
  'Asia/Rangoon': 'Asia/Yangon',
  'Asia/Saigon': 'Asia/Ho_Chi_Minh',
  'Atlantic/Faeroe': 'Atlantic/Faroe',
  'Europe/Kiev': 'Europe/Kyiv',
  'Pacific/Enderbury': 'Pacific/Kanton',
  'Pacific/Ponape': 'Pacific/Pohnpei',
  'Pacific/Truk': 'Pacific/Chuuk',
};

export function currentZoneName(name: string): string {
  return renamed[name] ?? name;
}

/** "Kolkata, Asia". The city comes first, since typing in a list finds what an option starts with. */
export function zoneLabel(name: string): string {
  return name.replaceAll('_', ' ').split('/').reverse().join(', ');
}

export function zoneChoices(): string[] {
  return Intl.supportedValuesOf('timeZone')
    .map(currentZoneName)
    .sort((a, b) => compareText(zoneLabel(a), zoneLabel(b)));
}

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
