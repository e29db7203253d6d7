import { z } from 'zod';
import { clip } from '../format/text';

/** For any text from upstream that has no shorter limit of its own. Temporal's default limit on a name is the same. */
export const LONGEST_TEXT = 1000;

/** The year 5138: the sum of two such times is still a date. */
export const LATEST_TIME = 1e14;

/** An instant or a duration. */
export const millis = z.number().min(-LATEST_TIME).max(LATEST_TIME);

/** Cuts every text in a value that was just parsed, in place, so that no field can be forgotten. */
export function cutLongText<T>(parsed: T): T {
  if (typeof parsed === 'string') return (parsed.length > LONGEST_TEXT ? clip(parsed, LONGEST_TEXT) : parsed) as T;
  if (typeof parsed === 'object') for (const key in parsed) parsed[key] = cutLongText(parsed[key]);
  return parsed;
}
