/*
 * A change is `[value]`, which replaces what was there, or an object of changes by key or index.
 * JSON Patch would spell out a path for each of the timestamps that make up most of a recording.
 */

function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

function haveSameKeys(a: object, b: object): boolean {
  return Array.isArray(a) === Array.isArray(b) && Object.keys(a).join() === Object.keys(b).join();
}

/** Undefined when they are equal. */
export function changeBetween(before: unknown, after: unknown): unknown {
  if (before === after) return undefined;
  if (!isContainer(before) || !isContainer(after) || !haveSameKeys(before, after)) return [after];
  const changes = Object.keys(after)
    .map((key) => [key, changeBetween(before[key], after[key])])
    .filter(([, change]) => change !== undefined);
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

export function applyChange(before: unknown, change: unknown): unknown {
  if (change === undefined) return before;
  if (Array.isArray(change)) return change[0];
  if (!isContainer(change) || !isContainer(before)) throw new Error('it changes a value that no earlier line gives');
  const changed = (value: unknown, key: string | number): unknown =>
    Object.hasOwn(change, key) ? applyChange(value, change[key]) : value;
  if (Array.isArray(before)) return before.map(changed);
  return Object.fromEntries(Object.entries(before).map(([key, value]) => [key, changed(value, key)]));
}

/** Moves every instant of an observation: they are the numbers under names that end in `At`. */
export function shiftTimes(value: unknown, byMs: number, key = ''): unknown {
  if (typeof value === 'number') return key.endsWith('At') ? value + byMs : value;
  if (Array.isArray(value)) return value.map((item) => shiftTimes(item, byMs));
  if (!isContainer(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, shiftTimes(item, byMs, name)]));
}
