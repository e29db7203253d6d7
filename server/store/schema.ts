/** Instants are epoch milliseconds, `deployment` is `cluster/namespace/name`, and the named columns hold JSON. */
export interface Tables {
  /** `memory`: what the last assessment handed on. */
  deployments: { deployment: string; memory: string };
  /** `body`: a timeline event. `position` orders events of the same instant. */
  events: { deployment: string; key: string; at: number; position: number; body: string };
  /** `findings`: the platform findings being tracked. */
  clusters: { cluster: string; findings: string };
  /** When Rollcall ran for a cluster. */
  runs: { cluster: string; started_at: number; ended_at: number };
}
