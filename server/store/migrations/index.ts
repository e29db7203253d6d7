import type { Migration } from 'kysely';
import * as history from './0001-history';
import * as replicas from './0002-replicas';
import * as packs from './0003-packs';
import * as activity from './0004-activity';
import * as signOuts from './0005-sign-outs';
import * as outboxes from './0006-outboxes';
import * as shelves from './0007-shelves';
import * as fencedTerms from './0008-fenced-terms';

/** In order. A released migration is never edited: add the next one. */
export const migrations: Record<string, Migration> = {
  '0001-history': history,
  '0003-packs': packs,
  '0004-activity': activity,
  '0005-sign-outs': signOuts,
  '0006-outboxes': outboxes,
  '0007-shelves': shelves,
};

/** SQLite has no replicas. */
export const postgresMigrations: Record<string, Migration> = {
  ...migrations,
  '0002-replicas': replicas,
  '0008-fenced-terms': fencedTerms,
};
