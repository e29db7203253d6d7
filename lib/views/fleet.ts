import { z } from 'zod';
import { authModes, credentialOrigins, problemKinds, routes } from '../observation';
import type { DeploymentRef } from '../observation/ref';
import { time } from './common';
import { type DeploymentSummary, type DeploymentView, deploymentSummarySchema } from './deployment';
import { findingSchema } from './finding';
import type { Overview, OverviewPatch } from './overview';
import { clusterSchema } from './platform';
import type { Timeline } from './timeline';
import { webhookSchema } from './webhook';

const accessSchema = z.object({
  hostPort: z.string().describe('As the Connections name it'),
  connections: z.array(z.string()).describe("The first ten: namespace/name, or a ClusterConnection's name"),
  connectionCount: z.number(),
  mode: z.enum(authModes),
  credentialsFrom: z.enum(credentialOrigins),
  route: z.enum(routes),
  certificate: z.object({ holder: z.string(), endsAt: time }).nullable().describe('The client certificate'),
  missingFeatures: z.array(z.string()).describe('What this server has no API for'),
});
export type AccessView = z.infer<typeof accessSchema>;

const sourceSchema = z.object({
  cluster: z.string(),
  system: z.enum(['kubernetes', 'temporal']),
  name: z.string().describe('The watched resource, or the Temporal address and namespace'),
  namespaces: z
    .array(z.string())
    .optional()
    .describe('The Kubernetes namespaces that it is read for. Empty for the whole cluster. Older history has none'),
  listing: z
    .object({ namespace: z.string().nullable() })
    .optional()
    .describe('For a watch that lists WorkerDeployments: its namespace, or null for the whole cluster'),
  state: z.enum(['up', 'loading', 'absent', 'forbidden', 'failed']),
  optional: z.boolean().describe('No verdict turns unknown without it'),
  lastGoodAt: time.nullable(),
  problem: z.object({ kind: z.enum(problemKinds), detail: z.string(), since: time }).nullable(),
  callsPerSecond: z.number().nullable(),
  stretch: z.number().nullable().describe('Above 1 when the budget stretches the poll interval'),
  access: accessSchema.optional().describe('How Rollcall reaches a Temporal source'),
});
export type SourceView = z.infer<typeof sourceSchema>;

export const statusSchema = z.object({
  now: time,
  listing: z
    .enum(['loading', 'synced', 'forbidden', 'failed', 'absent', 'unwatched'])
    .describe(
      'Whether the list of WorkerDeployments is complete; `absent` when the cluster has no such kind, `unwatched` at a past time when Rollcall was not running or had stalled',
    ),
  stalled: z.boolean().optional().describe('With `unwatched`: Rollcall was running, but was too busy to watch'),
  sources: z.array(sourceSchema),
  findings: z.array(findingSchema).describe('Platform findings'),
  clusters: z
    .array(clusterSchema)
    .optional()
    .describe('The controller and what it depends on. Older history and recordings have none'),
  recording: z
    .object({
      demo: z.boolean().describe('The recording that ships with Rollcall, shifted to the present'),
      playing: z.boolean().describe('False once it has ended: `now` then stays at its last moment'),
      cutOff: z.boolean().describe('The file ends in mid-line, and was played up to there'),
    })
    .optional()
    .describe('Present when this is a recording, not a live cluster'),
  webhooks: z
    .array(webhookSchema)
    .optional()
    .describe('The entries of `notify`. Absent in frozen views, and for a viewer whose access is limited'),
  historyProblem: z.string().nullable().describe('Why history is not being kept'),
  restrictedTo: z
    .array(z.string())
    .optional()
    .describe('Present when `access` limits the viewer: their namespaces, as the setting spells them'),
});
export type StatusView = z.infer<typeof statusSchema>;

export const fleetSchema = z.object({
  deployments: z.array(deploymentSummarySchema).describe('Worst first'),
});
export type Fleet = z.infer<typeof fleetSchema>;

/** A stream opens with `status` and its whole subject, so a client that reconnects has nothing to fetch. */
export type StreamEvent =
  | { type: 'status'; data: StatusView }
  | { type: 'fleet'; data: Fleet }
  | { type: 'summary'; data: DeploymentSummary }
  | { type: 'overview'; data: Overview }
  | { type: 'overview-patch'; data: OverviewPatch }
  | { type: 'deployment'; data: DeploymentView }
  | { type: 'timeline'; data: Timeline }
  // Only in a deployment's lean stream, whose `deployment` and `timeline` then leave them out.
  | { type: 'pruned-versions'; data: Pick<DeploymentView, 'versions'> }
  | { type: 'earlier-events'; data: Pick<Timeline, 'events'> };

/** What a stream follows: the fleet (`fleet`, `summary`), one deployment (`deployment`, `timeline`), or neither. */
export type StreamSubject = 'fleet' | 'status' | DeploymentRef;
