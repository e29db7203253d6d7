import type { Generated, Kysely } from 'kysely';

/** 0, or how many entries the row's `body` holds as a pack (see `series.ts`). `at` is then that of the first. */
type Packed = Generated<number>;

/** Instants are epoch milliseconds, and `deployment` is `cluster/namespace/name`. */
export interface Tables {
  /** `memory`: what the last assessment handed on, as JSON. */
  deployments: { deployment: string; memory: string };
  /** `findings`: the platform findings being tracked, as JSON. `alive_at`: when Rollcall last ran for it. */
  clusters: { cluster: string; findings: string; alive_at: number };
  /** A row per revision of an event, so that a frozen timeline stays as it was. */
  events: {
    deployment: string;
    key: string;
    at: number;
    recorded_at: number;
    /** Orders the events recorded together. */
    position: number;
    /** Retention counts from here, for every revision alike. Null while it lasts. */
    ended_at: number | null;
    /** The build that it is kept for as long as, whatever its age. */
    kept_with: string | null;
    /** A timeline event, as JSON. */
    body: string;
  };
  /** What was shown, as deflated JSON. `subject` is a deployment or a cluster; `build` is empty for the subject itself. */
  moments: { subject: string; build: string; at: number; body: Buffer; packed: Packed };
  /** `body`: a version's measures, as JSON. `thinnable` is 1 while only the backlog tells it from the one before. */
  samples: { subject: string; build: string; at: number; thinnable: 0 | 1; body: string; packed: Packed };
}

/** A connection to the history, on either database, or a transaction in it. */
export type Db = Kysely<Tables>;

/** On PostgreSQL only. */
export type SharedTables = {
  monitors: {
    cluster: string;
    /** What tells this cluster from another of the same name, as a JSON list. */
    identity: string;
    /** Made anew each time that a replica takes the cluster over. */
    term: string;
    /** The same as `term`, or null while only releases without shelves have led. */
    fenced_term: string | null;
    /** Of the cluster's latest row in `verdicts`. */
    revision: number;
    /** When its monitor last wrote, by the database's clock. */
    beat_at: Date | null;
  };
  /** What is shown now of a deployment or cluster, as deflated JSON. Null once retention has forgotten it. */
  verdicts: { subject: string; cluster: string; revision: number; body: Buffer | null };
  /** The histories that came from SQLite, and where each ended. */
  copies: { cluster: string; alive_at: number };
};
