import fc from 'fast-check';

export type Path = string[];

export const MEGABYTE_OF_TEXT = 'x'.repeat(2 ** 20);

const numbers = fc.constantFrom(0, -1, 0.5, 99, 2 ** 31 - 1, -(2 ** 53), 2 ** 53, 1e308, -1e308);
const texts = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 8 }),
  fc.constantFrom('', 'Novel', 'constructor', '__proto__', 'a/b', '(', '\u0000', '%', '1e999'),
  // The first and last times that JavaScript reads, Go's zero time, and a duration that overflows any date.
  fc.constantFrom('-271821-04-20T00:00:00Z', '+275760-09-13T00:00:00Z', '0001-01-01T00:00:00Z', `${'9'.repeat(20)}h`),
);
const anything = fc.oneof(
  numbers,
  texts,
  fc.constantFrom(null, true, '\ud800', [], {}, [null]),
  fc.jsonValue({ maxDepth: 2 }),
);

function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

/** Every value inside `value`, with the way to it. */
function partsOf(value: unknown, path: Path = []): { path: Path; value: unknown }[] {
  if (!isContainer(value)) return [];
  return Object.entries(value).flatMap(([key, part]) => [
    { path: [...path, key], value: part },
    ...partsOf(part, [...path, key]),
  ]);
}

/** A copy with one part replaced, or with `undefined` removed. */
export function withPart<T>(whole: T, [key, ...rest]: Path, part: unknown): T {
  if (key === undefined) return part as T;
  if (!isContainer(whole)) return whole;
  const entries = Object.entries({ ...whole, [key]: withPart(whole[key], rest, part) });
  const kept = entries.filter(([, value]) => value !== undefined);
  return (Array.isArray(whole) ? kept.map(([, value]) => value) : Object.fromEntries(kept)) as T;
}

export function longestText(value: unknown): number {
  return Math.max(0, ...partsOf(value).map((part) => (typeof part.value === 'string' ? part.value.length : 0)));
}

/** `sample`, once for each of its texts, with a megabyte in that one's place. */
export function withEachTextHuge<T>(sample: T): [field: string, damaged: T][] {
  return partsOf(sample)
    .filter(({ value }) => typeof value === 'string')
    .map(({ path }) => [path.join('.'), withPart(sample, path, MEGABYTE_OF_TEXT)]);
}

function sameType(value: unknown, floats: boolean): fc.Arbitrary<unknown> {
  if (typeof value === 'number') return floats ? fc.oneof(numbers, fc.constantFrom(Number.NaN, Infinity)) : numbers;
  return typeof value === 'string' ? texts : fc.constant(undefined);
}

interface Options {
  /** For protobuf, which can carry no value of another type, but can carry NaN. */
  typed?: boolean;
  /** Which parts may be damaged. */
  where?: (field: string) => boolean;
}

/** `sample` with up to four parts missing, of another type, or of a value that nobody expects. */
export function damaged<T>(sample: T, { typed = false, where = () => true }: Options = {}): fc.Arbitrary<T> {
  const edits = partsOf(sample)
    .filter(({ path }) => where(path.join('.')))
    .map(({ path, value }) => {
      const alike = { arbitrary: sameType(value, typed), weight: 3 };
      const other = { arbitrary: typed ? fc.constant(undefined) : anything, weight: 1 };
      return fc.tuple(fc.constant(path), fc.oneof(alike, other));
    });
  return fc
    .array(fc.oneof(...edits), { minLength: 1, maxLength: 4 })
    .map((chosen) => chosen.reduce((whole, [path, part]) => withPart(whole, path, part), sample));
}

/** `sample` with a field from some later release in each object that `where` accepts. */
export function withUnknownFields<T>(sample: T, where: (field: string) => boolean = () => true): fc.Arbitrary<T> {
  const objects = [{ path: [], value: sample }, ...partsOf(sample)].filter(
    ({ path, value }) => isContainer(value) && !Array.isArray(value) && where(path.join('.')),
  );
  return anything.map((part) =>
    objects.reduce((whole, { path }) => withPart(whole, [...path, 'novelty'], part), sample),
  );
}
