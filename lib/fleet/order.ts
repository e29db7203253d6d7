import { type DeploymentRef, refKey } from '../observation/ref';

/** The first `most`, and the held rows, which stay where they were while someone reads them. Newcomers go last. */
export function heldRows<Row extends DeploymentRef>(rows: Row[], most: number, heldKeys: string[]): Row[] {
  const places = new Map(heldKeys.map((key, place) => [key, place]));
  const placeOf = (row: Row): number => places.get(refKey(row)) ?? places.size;
  return rows.filter((row, place) => place < most || places.has(refKey(row))).sort((a, b) => placeOf(a) - placeOf(b));
}
