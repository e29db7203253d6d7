import { createHash } from 'node:crypto';

/** PostgreSQL cannot index a row of more than about 2,700 bytes. */
const LONGEST_KEY_BYTES = 1500;

/** Spells out NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 would make all alike. */
export function storable(text: string): string {
  return text.replace(/[\0\p{Cs}]/gu, (unit) => `\uFFFD${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** An event's key, which may quote a workflow ID or a queue name of any length. */
export function indexable(key: string): string {
  if (Buffer.byteLength(key) <= LONGEST_KEY_BYTES) return key;
  return `sha256/${createHash('sha256').update(storable(key)).digest('hex')}`;
}
