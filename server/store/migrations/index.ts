import type { Migration } from 'kysely';
import * as history from './0001-history';

/** In order. A released migration is never edited: add the next one. */
export const migrations: Record<string, Migration> = { '0001-history': history };
