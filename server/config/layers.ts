import type { z } from 'zod';
import { defaultsOf, type Option, schemaOf, type Table, type Values } from '@/lib/settings/option';
import { UsageError } from '../startup-error';

/** A value as someone wrote it. */
export interface Written {
  value: unknown;
  /** `--port`, `ROLLCALL_PORT` or a file's line, of the value or of the part of it at this path. */
  origin(path: PropertyKey[]): string;
  /** What a relative path is relative to. */
  folder: string;
}

/** What the flags, the environment or the file set, by the name of the row. */
export type Layer = Record<string, Written[] | undefined>;

/** `--data-dir`, or nothing for a setting that only the file can hold. */
export function flagOf({ flag = '' }: Option): string {
  return flag.replace(/ .*/, '');
}

/** `ROLLCALL_DATA_DIR`, or nothing. */
export function variableOf(option: Option): string {
  return flagOf(option).replace('--', 'rollcall-').replaceAll('-', '_').toUpperCase();
}

/** `dataDir`; or `context` and `contexts`, for a row that is repeatable. */
export function keysOf(name: string, option: Option): string[] {
  if (!option.flag) return [name];
  const key = flagOf(option).replace(/^--|-(.)/g, (_, letter = '') => letter.toUpperCase());
  return option.repeatable ? [key, name] : [key];
}

export function parseWritten<T>(schema: z.ZodType<T>, { value, origin }: Written): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  // A misspelt key is the cause of the missing one.
  const unknown = error.issues.find((issue) => issue.code === 'unrecognized_keys');
  const { path = [], message } = unknown ?? error.issues[0] ?? {};
  throw new UsageError(`${origin([...path, ...(unknown?.keys.slice(0, 1) ?? [])])} ${message}`);
}

/** Of a setting that is not repeatable, the last value counts. */
export function readValues<Rows extends Table>(rows: Rows, layer: Layer): Values<Rows> {
  const given = Object.entries(rows).flatMap(([name, option]) => {
    const all = (layer[name] ?? []).map((written) => parseWritten(schemaOf(option, written.folder), written));
    return all.length === 0 ? [] : [[name, option.repeatable ? [...new Set(all)] : all.at(-1)]];
  });
  return { ...defaultsOf(rows), ...Object.fromEntries(given) };
}
