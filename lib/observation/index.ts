/** The facts that are judged. Of the files with schemas it exports only types, so that the browser does not load zod. */

export * from './accessors';
export type * from './cluster';
export type * from './crash-log';
export type * from './deployment';
export * from './kinds';
export type * from './kubernetes';
export type * from './source';
export type * from './temporal';
export type * from './waiting';
export type * from './work';
