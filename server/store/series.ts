import { deflateSync, inflateSync } from 'node:zlib';
import { type SelectQueryBuilder, sql } from 'kysely';
import type { Db, Tables } from './schema';

/** The moments or samples of one version, deployment or cluster, in the order of time. */
export interface Series {
  table: 'moments' | 'samples';
  subject: string;
  build: string;
}

export interface Entry {
  at: number;
  json: string;
}

interface Line {
  at: number;
  json: Buffer | string;
}

/** One entry, or a pack of them. Either can be read without any other row. */
export interface Row {
  at: number;
  packed: number;
  body: Buffer | string;
}

/** A literal, or the database cannot tell that the index of unpacked rows applies. */
export const isUnpacked = sql<boolean>`packed = 0`;

export function rowsOf(db: Db, { table, subject, build }: Series): SelectQueryBuilder<Tables, Series['table'], Row> {
  return db
    .selectFrom(table)
    .select(['at', 'packed', 'body'])
    .where('subject', '=', subject)
    .where('build', '=', build);
}

/** Oldest first, beginning with the last one up to `from`. One statement, so that packing cannot come in between. */
export function rowsFrom(db: Db, series: Series, from: number): ReturnType<typeof rowsOf> {
  const holding = rowsOf(db, series).clearSelect().select('at').where('at', '<=', from).orderBy('at', 'desc').limit(1);
  return rowsOf(db, series).where('at', '>=', sql<number>`coalesce(${holding}, ${from})`).orderBy('at');
}

/** A line an entry, deflated together: each then costs little more than what tells it from the one before. */
export function toPack(table: Series['table'], entries: Entry[]): Row {
  const bytes = deflateSync(entries.map(({ at, json }) => `${at} ${json}`).join('\n'));
  return {
    at: Math.min(...entries.map(({ at }) => at)),
    packed: entries.length,
    body: table === 'samples' ? bytes.toString('base64') : bytes,
  };
}

/** Few packs shrink by more. Room for the whole of one saves copying it together, which is half of the work. */
const PACK_RATIO = 64;

function splitPack(bytes: Buffer): Line[] {
  const lines: Line[] = [];
  for (let start = 0; start < bytes.length; ) {
    const space = bytes.indexOf(' ', start);
    const newline = bytes.indexOf('\n', space);
    const end = newline < 0 ? bytes.length : newline;
    lines.push({ at: Number(bytes.toString('latin1', start, space)), json: bytes.subarray(space + 1, end) });
    start = end + 1;
  }
  return lines;
}

function linesOf({ at, packed, body }: Row): Line[] | null {
  try {
    if (packed === 0)
      return [{ at, json: typeof body === 'string' ? JSON.stringify(JSON.parse(body)) : inflateSync(body) }];
    const bytes = typeof body === 'string' ? Buffer.from(body, 'base64') : body;
    return splitPack(inflateSync(bytes, { chunkSize: PACK_RATIO * bytes.byteLength }));
  } catch {
    return null;
  }
}

/** Oldest first. Null if the row is damaged. */
export function entriesOf(row: Row): Entry[] | null {
  return linesOf(row)?.map(({ at, json }) => ({ at, json: json.toString() })) ?? null;
}

/** For each instant, that of the last entry up to it, without decoding the others. Undefined if the row is damaged. */
export function jsonAt(row: Row, ...instants: number[]): (string | undefined)[] {
  const lines = linesOf(row);
  return instants.map((at) => lines?.findLast((line) => line.at <= at)?.json.toString());
}

/** The last entry up to an instant, and the stretch for which it is that in this row. Undefined if the row is damaged. */
export function entryAt(row: Row, at: number): { json: string; from: number; until: number } | undefined {
  const lines = linesOf(row) ?? [];
  const index = lines.findLastIndex((line) => line.at <= at);
  const line = lines[index];
  return line && { json: line.json.toString(), from: line.at, until: lines[index + 1]?.at ?? Infinity };
}
