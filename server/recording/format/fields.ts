import { z } from 'zod';
import { problemKinds } from '@/lib/observation';

export const text = z.string();
export const maybeText = text.nullable();
export const number = z.number();
export const flag = z.boolean();
// Up to the year 5138, so that any sum of two is still a date.
export const millis = z.number().min(-1e14).max(1e14);
export const maybeMillis = millis.nullable();
export const record = z.object;
export const many = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodArray<z.ZodObject<Shape>> =>
  z.array(z.object(shape));

export const coverage = z.enum(['synced', 'absent', 'loading', 'failed']);
export const problem = record({ kind: z.enum(problemKinds), detail: text, sinceAt: millis }).nullable();
