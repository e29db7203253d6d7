export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function iso(at: number): string {
  return new Date(at).toISOString();
}

export function isoOrNull(at: number | null | undefined): string | null {
  return at === null || at === undefined ? null : iso(at);
}

/** "18 s", "4 min", "1 h 5 min", "3 d". */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / SECOND));
  if (seconds < 120) return seconds === 60 ? '1 min' : `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 600 && minutes % 60 > 0) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  const hours = Math.round(minutes / 60);
  return hours < 48 ? `${hours} h` : `${Math.round(hours / 24)} d`;
}

/** How long something lasted. "0 s" would say that it never happened. */
export function formatSpan(from: number, to: number): string {
  return to - from < SECOND / 2 ? 'less than 1 s' : formatDuration(to - from);
}

const unitMs: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };
const durationPart = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h|d)/g;

/** Go's durations (`1h30m0s`), and days. Null for anything else. */
export function parseDuration(text: string): number | null {
  if (text === '0') return 0;
  if (text === '' || text.replace(durationPart, '') !== '') return null;
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(durationPart)) total += Number(amount) * (unitMs[unit] ?? 0);
  return Math.round(total);
}
