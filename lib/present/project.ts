import type { z } from 'zod';
import { iso } from '../format/time';

/** A view's fields, with its instants still in milliseconds. */
type Facts<View> = {
  [Key in keyof View]: Key extends `${string}At` ? Exclude<View[Key], string> | number : View[Key];
};

/**
 * Takes from the facts the fields that a view's schema names, and no others. So a fact that needs no judging is
 * published by naming it there.
 */
export function project<Schema extends z.ZodObject>(schema: Schema, facts: Facts<z.infer<Schema>>): z.infer<Schema> {
  const view: Record<string, unknown> = {};
  for (const key in schema.shape) {
    const value: unknown = facts[key as keyof typeof facts];
    if (value !== undefined) view[key] = typeof value === 'number' && key.endsWith('At') ? iso(value) : value;
  }
  return view as z.infer<Schema>;
}
