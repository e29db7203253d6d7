import { z } from 'zod';
import { authModes, credentialOrigins, gateStatuses, queueTypes, routes } from '@/lib/observation';
import { flag, many, maybeMillis, maybeText, millis, number, problem, record, text } from './fields';

export const temporalStatuses = many({
  key: text,
  hostPort: text,
  address: text,
  namespace: text,
  lastGoodAt: maybeMillis,
  problem,
  stretch: number,
  callsPerSecond: number,
  deployments: z.array(text),
  access: record({
    connections: z.array(text),
    mode: z.enum(authModes),
    credentialsFrom: z.enum(credentialOrigins),
    route: z.enum(routes),
    certificate: record({ holder: text, endsAt: millis }).nullable(),
    missingFeatures: z.array(text),
    service: record({ namespace: text, name: text, port: number }).optional(),
    obstacle: record({
      permission: record({ verbs: z.array(text), resource: text, namespace: text, name: maybeText }).optional(),
      inTunnel: flag.optional(),
      notAllowed: text.optional(),
    }).optional(),
  }).optional(),
});

const queueType = z.enum(queueTypes);
const queue = { name: text, type: queueType };
const backlog = record({ count: number, ageMs: millis, dispatchRate: number });
const ofBuild = { readAt: millis, buildId: text };
const worker = { identity: text, deploymentName: maybeText, buildId: maybeText };

export const temporal = record({
  address: text,
  namespace: text,
  tunnelTo: record({ namespace: text, name: text, port: number }).optional(),
  uiUrl: maybeText,
  problem,
  queueIntervalMs: millis,
  routingIntervalMs: millis,
  visibilityIntervalMs: millis,
  routing: record({
    readAt: millis,
    exists: flag,
    current: maybeText,
    ramping: maybeText,
    rampPercentage: number,
    rampChangedAt: maybeMillis,
    propagating: flag,
    managerIdentity: maybeText,
    versions: many({
      buildId: text,
      status: z.enum(['inactive', 'current', 'ramping', 'draining', 'drained', 'created', 'other']),
      createdAt: maybeMillis,
      firstActivatedAt: maybeMillis,
      lastCurrentAt: maybeMillis,
      lastDeactivatedAt: maybeMillis,
      drainedAt: maybeMillis,
    }),
  }).nullable(),
  versionQueues: many({ ...ofBuild, queues: many(queue) }),
  queues: many({
    ...queue,
    readAt: millis,
    steadyAt: millis,
    emptyAt: maybeMillis,
    pollers: many({ ...worker, polledAt: millis, firstReadAt: millis, priorReadAt: maybeMillis }),
    backlog: backlog.nullable(),
  }),
  backlogs: many({ ...ofBuild, queues: many({ ...queue, backlog }) }),
  heartbeats: record({
    readAt: millis,
    workers: many({
      ...worker,
      host: maybeText,
      taskQueue: text,
      sdk: maybeText,
      beatAt: millis,
      slots: many({ type: queueType, used: number, free: number }),
    }),
  }).nullable(),
  pinned: many({
    ...ofBuild,
    count: number,
    oldest: record({ workflowId: text, runId: text, startedAt: millis }).nullable(),
  }),
  gates: many({
    ...ofBuild,
    workflowId: text,
    run: record({
      workflowId: text,
      runId: text,
      workflowType: maybeText,
      taskQueue: text,
      status: z.enum(gateStatuses),
      startedAt: maybeMillis,
      closedAt: maybeMillis,
      timesOutAt: maybeMillis,
      failure: maybeText,
      obstacle: record({
        kind: z.enum(['workflow-task', 'activity', 'unclaimed']),
        attempts: number,
        sinceAt: maybeMillis,
      }).nullable(),
    }).nullable(),
  }),
  neighbours: record({ total: number, silent: number }),
});
