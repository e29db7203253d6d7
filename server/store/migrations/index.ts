import type { Migration } from 'kysely';
import * as history from './0001-history';
import * as replicas from './0002-replicas';

/** In order. A released migration is never edited: add the next one. */
export const migrations: Record<string, Migration> = { '0001-history': history };

/** SQLite has no replicas, and stays readable by a release that knows nothing of them. */
export const postgresMigrations: Record<string, Migration> = { ...migrations, '0002-replicas': replicas };
