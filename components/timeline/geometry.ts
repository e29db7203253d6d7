import type { CSSProperties } from 'react';
import { type Axis, position } from '@/lib/timeline/axis';

export function percent(axis: Axis, x: number): string {
  return `${((100 * x) / axis.width).toFixed(3)}%`;
}

export function placeAt(axis: Axis, at: number): CSSProperties {
  return { left: percent(axis, position(axis, at)) };
}

export function placeOver(axis: Axis, { from, to }: { from: number; to: number }): CSSProperties {
  return { ...placeAt(axis, from), width: percent(axis, position(axis, to) - position(axis, from)) };
}
