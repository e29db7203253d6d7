import { z } from 'zod';
import { nearest, suggest } from '../format/nearest';
import { clip } from '../format/text';
import { formatDuration, parseDuration } from '../format/time';
import { templateProblem } from '../links/templates';

// Each message completes "--flag …": the cause, then the mend.
// Values reach us as text, but an editor sees a number in `port: 80`. So `meta` widens their JSON Schema.

export type Kind<T> = z.ZodType<T, string>;

const NO_VALUE = 'has no value. Give it one.';

/** The error of a check that failed. It quotes the value, so it is not for secrets. */
export function give(
  wanted: string,
  guess?: (text: string) => string | undefined,
): { error: (issue: { input?: unknown }) => string } {
  return {
    error({ input }) {
      const meant = guess?.(String(input));
      return `cannot be "${clip(String(input), 200)}". Give ${wanted}.${meant ? ` Did you mean ${meant}?` : ''}`;
    },
  };
}

export const text = z.string({
  error: ({ input }) =>
    input == null ? NO_VALUE : 'must be a single value. Put it in quotes if it begins with { or [.',
});

export const anyText = text.meta({ type: ['string', 'number', 'boolean'], minLength: 1 });

export const name = anyText.refine(Boolean, give('a name'));

export function oneOf<const Choice extends string>(choices: readonly Choice[]): Kind<Choice> {
  const wanted = `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}`;
  const error = give(wanted, (word) => nearest(word, choices)[0]);
  return text.pipe(z.enum(choices, error)).meta({ enum: choices });
}

/** JSON Schema's patterns have no flags. */
export function anyCase(source: string): string {
  return source.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}

const truthy = ['true', 'yes', 'on', '1'];
const falsy = ['false', 'no', 'off', '0'];

export const boolean = text
  .pipe(z.stringbool({ truthy, falsy, ...give('true or false', (word) => nearest(word, ['true', 'false'])[0]) }))
  .meta({
    type: undefined,
    anyOf: [
      { type: 'boolean' },
      { enum: [0, 1] },
      { type: 'string', pattern: anyCase(`^(${[...truthy, ...falsy].join('|')})$`) },
    ],
  });

/** "5 min" and "1 Hour 30 mins" as they must be written. A lone M could be months, so it gets no guess. */
function respelled(words: string): string | undefined {
  const unit = /(?<![a-z])(ms|s(?=(ec(ond)?s?)?\b)|m(?=(in(ute)?s?)?\b)|h(?=((ou)?rs?)?\b)|d(?=(ays?)?\b))[a-z]*/g;
  const short = words.toLowerCase().replace(/\d+/g, ' $&').replace(unit, '$1').replaceAll(' ', '');
  return parseDuration(short) === null || /\dM$/.test(words) ? undefined : short;
}

/** In milliseconds. */
export function duration(leastMs: number, mostMs = Number.MAX_SAFE_INTEGER): Kind<number> {
  const msOf = (words: string): number => parseDuration(words) ?? NaN;
  const form = { type: 'string', pattern: /^((\d+(\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h|d))+$/.source };
  return text
    .refine((words) => msOf(words) >= 0, give('a duration with its unit, such as 15s, 2m, 1h30m or 90d', respelled))
    .refine((words) => msOf(words) >= leastMs, give(`at least ${formatDuration(leastMs)}`))
    .refine((words) => msOf(words) <= mostMs, give(`at most ${formatDuration(mostMs)}`))
    .transform(msOf)
    .meta(leastMs > 0 ? form : { type: undefined, anyOf: [form, { enum: [0, '0'] }] });
}

export const urlTemplate = text
  .refine((url) => templateProblem(url) === null, { error: ({ input }) => `${templateProblem(String(input))}.` })
  .meta({ pattern: anyCase('^https?://') });

/** "key: value" lines in the settings file, with no keys but these. */
export function entry<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape);
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code === 'unrecognized_keys') return `is unknown. ${suggest(issue.keys[0] ?? '', keys)}`;
      if (issue.input === null) return NO_VALUE;
      return `must hold "key: value" lines, with keys such as ${keys.slice(0, 2).join(' and ')}.`;
    },
  });
}

/** A key of an entry that may be left out, or left empty. */
export function optional<T>(value: z.ZodType<T>, help: string): z.ZodType<T | null> {
  return value.nullable().default(null).describe(help);
}

/** A list in the settings file. It may be left out, and a lone value counts as a list of one. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.preprocess((items) => [items ?? []].flat(), z.array(item)).default([]);
}
