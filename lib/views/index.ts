/** What pages and the API show. Types only, so that the browser does not load the schemas. */

export type * from './activity';
export type * from './common';
export type * from './deployment';
export type * from './facts';
export type * from './finding';
export type * from './fleet';
export type * from './overview';
export type * from './platform';
export type * from './samples';
export type * from './timeline';
export type * from './version';
export type * from './webhook';
export type * from './work';
