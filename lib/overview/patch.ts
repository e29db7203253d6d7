import type { Overview, OverviewPatch } from '../views';

/** What turns one overview into the next. Null when they say the same. No list in an overview holds numbers. */
export function diffOverviews(before: Overview, after: Overview): OverviewPatch | null {
  const known: OverviewPatch = { ...before };
  const changes = Object.entries(after).flatMap(([name, value]): [string, unknown][] => {
    const old = known[name];
    if (!Array.isArray(value) || !Array.isArray(old))
      return JSON.stringify(value) === JSON.stringify(old) ? [] : [[name, value]];
    const places = new Map(old.map((item, place) => [JSON.stringify(item), place]));
    const items = value.map((item) => places.get(JSON.stringify(item)) ?? item);
    return items.length === old.length && items.every((item, place) => item === place) ? [] : [[name, items]];
  });
  return changes.length > 0 ? Object.fromEntries(changes) : null;
}

/** What has not changed keeps its identity, so that it is not drawn again. */
export function applyPatch(before: Overview, patch: OverviewPatch): Overview {
  const known: OverviewPatch = { ...before };
  const changes = Object.entries(patch).map(([name, value]) => {
    const old = known[name];
    const isList = Array.isArray(value) && Array.isArray(old);
    return [name, isList ? value.map((item) => (typeof item === 'number' ? old[item] : item)) : value];
  });
  return { ...before, ...Object.fromEntries(changes) };
}
