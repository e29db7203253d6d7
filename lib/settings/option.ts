import type { z } from 'zod';

/** A row of the table of settings. Its name in the table is its name in the code. */
export interface Option {
  /** As `--help` shows it, and the variable and the file's key are spelled from it. With none, the name is the key. */
  flag?: string;
  /** Checks one value, which arrives as text. A value that holds paths is told what they are relative to. */
  value: z.ZodType | ((folder: string) => z.ZodType);
  /** The row's name is then a second key in the file. */
  repeatable?: true;
  /** As a user would write it. With none, the setting is null, or empty if it is repeatable. */
  default?: string | object;
  /** Shown in place of `default`, as when the code that uses the setting decides. */
  defaultText?: string;
  help: string;
  /** What the reference adds to `help`, in Markdown. */
  details?: string;
  /** Only `serve` uses it. The other commands ignore it, or refuse its flag where that would leave a wish undone. */
  serveOnly?: 'ignored' | 'refused';
  /** Its key with no value is an error, because taking that as left out would open what it was meant to close. */
  needsValue?: true;
  /** The modes of `--auth` in which it has an effect. With any other it is refused. */
  needsAuth?: string[];
}

export type Table = Record<string, Option>;

type Output<Value> = z.output<Value extends (folder: string) => infer Schema ? Schema : Value>;

export type Values<Rows extends Table> = {
  [Name in keyof Rows]: Rows[Name] extends { repeatable: true }
    ? Output<Rows[Name]['value']>[]
    : Output<Rows[Name]['value']> | (Rows[Name] extends { default: unknown } ? never : null);
};

export function schemaOf({ value }: Option, folder = ''): z.ZodType {
  return typeof value === 'function' ? value(folder) : value;
}

export function defaultsOf<Rows extends Table>(rows: Rows): Values<Rows> {
  const entries = Object.entries(rows).map(([name, option]) => {
    const schema = option.repeatable ? schemaOf(option).array().default([]) : schemaOf(option).default(null);
    return [name, schema.parse(option.default)];
  });
  return Object.fromEntries(entries);
}
