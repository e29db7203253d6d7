import { z } from 'zod';
import { DAY, HOUR } from '@/lib/format/time';
import type { ReportedTarget, ReportedVersion, Template, WorkerDeployment } from '@/lib/observation';
import { conflictTokenTime } from './conflict-token';
import {
  conditions,
  count,
  duration,
  inNamespace,
  instant,
  many,
  maybe,
  message,
  metadata,
  named,
  objectKey,
  type Parser,
  section,
  strings,
  text,
} from './wire';

/** How to authenticate to a Connection's address. Held in memory only. */
export interface ConnectionAccess {
  name: string;
  /** A ClusterConnection. */
  clusterWide?: boolean;
  hostPort: string;
  serverName: string | null;
  mutualTlsSecret: string | null;
  apiKeySecret: { name: string; key: string } | null;
  caSecret: string | null;
}

const version = z.object({
  buildID: text,
  status: text,
  healthySince: maybe(instant),
  workerGroups: many(z.object({ healthySince: maybe(instant) })),
  drainedSince: maybe(instant),
  eligibleForDeletion: maybe(z.boolean()),
});

const target = version.extend({
  rampPercentage: count,
  rampingSince: maybe(instant),
  rampLastModifiedAt: maybe(instant),
  testWorkflows: many(z.object({ workflowID: z.string(), runID: text, taskQueue: text, status: text })),
});

function toVersion(wire: z.infer<typeof version> | null): ReportedVersion | null {
  if (!wire?.buildID) return null;
  const groups = wire.workerGroups.map(({ healthySince }) => healthySince);
  return {
    buildId: wire.buildID,
    status: wire.status ?? '',
    healthyAt:
      wire.healthySince ?? (groups.every((at) => at !== null) ? (groups.sort((a, b) => b - a)[0] ?? null) : null),
    drainedAt: wire.drainedSince,
    eligibleForDeletion: wire.eligibleForDeletion ?? false,
  };
}

function toTarget(wire: z.infer<typeof target> | null): ReportedTarget | null {
  const reported = toVersion(wire);
  if (!wire || !reported) return null;
  return {
    rampPercentage: wire.rampPercentage,
    ...reported,
    rampChangedAt: wire.rampLastModifiedAt ?? wire.rampingSince,
    gates: wire.testWorkflows.map((run) => ({
      workflowId: run.workflowID,
      runId: run.runID ?? '',
      taskQueue: run.taskQueue ?? '',
      status: run.status ?? '',
    })),
  };
}

const connectionRef = z
  .object({ name: text, objectRef: maybe(z.object({ kind: text, name: z.string() })) })
  .transform(({ name, objectRef }) => ({ name: objectRef?.name ?? name ?? '', kind: objectRef?.kind ?? 'Connection' }))
  .refine(({ name }) => name !== '', 'names no connection')
  .refine(({ kind }) => ['Connection', 'ClusterConnection'].includes(kind), 'names an unknown kind of connection');

const workerDeployment = z.object({
  metadata: metadata.extend({ generation: count, finalizers: many(z.string()) }),
  spec: z.object({
    replicas: count,
    deployment: maybe(z.object({ replicas: count })),
    workerOptions: z.object({ connectionRef, temporalNamespace: z.string(), unsafeCustomBuildID: text }),
    rollout: section({
      strategy: text,
      steps: many(z.object({ rampPercentage: z.number(), pauseDuration: duration })),
      gate: section({ workflowType: text }),
    }),
    sunset: section({ scaledownDelay: maybe(duration), deleteDelay: maybe(duration) }),
  }),
  status: section({
    observedGeneration: count,
    versionConflictToken: z.unknown().optional().transform(conflictTokenTime),
    targetVersion: maybe(target),
    currentVersion: maybe(version),
    deprecatedVersions: many(version),
    conditions,
  }),
});

const conditionGenerations = z
  .object({ status: section({ conditions: many(z.object({ observedGeneration: count })) }) })
  .transform(({ status }) => ({
    conditionGeneration: Math.max(0, ...status.conditions.map((entry) => entry.observedGeneration ?? 0)) || null,
  }));

export const workerDeploymentParser: Parser<WorkerDeployment> = {
  ties: z
    .object({ metadata: inNamespace, spec: z.object({ workerOptions: z.object({ connectionRef }) }) })
    .transform(({ metadata, spec }) => {
      const { kind, name } = spec.workerOptions.connectionRef;
      return { parent: objectKey(kind === 'ClusterConnection' ? '' : metadata.namespace, name) };
    }),
  value: z.intersection(workerDeployment, conditionGenerations).transform(
    ({ metadata, spec, status, conditionGeneration }): WorkerDeployment => ({
      uid: metadata.uid,
      createdAt: metadata.creationTimestamp,
      deletingAt: metadata.deletionTimestamp,
      finalizers: metadata.finalizers,
      generation: metadata.generation ?? 1,
      observedGeneration: status.observedGeneration ?? conditionGeneration,
      replicas: spec.deployment ? spec.deployment.replicas : spec.replicas,
      ...(spec.deployment && { nestsReplicas: true }),
      ...(spec.workerOptions.unsafeCustomBuildID && { customBuildId: true }),
      connectionName: spec.workerOptions.connectionRef.name,
      ...(spec.workerOptions.connectionRef.kind === 'ClusterConnection' && { clusterConnection: true }),
      temporalNamespace: spec.workerOptions.temporalNamespace,
      strategy: spec.rollout.strategy ?? 'Manual',
      steps: spec.rollout.steps.map((step) => ({ percentage: step.rampPercentage, pauseMs: step.pauseDuration })),
      gateWorkflowType: spec.rollout.gate.workflowType,
      scaledownDelayMs: spec.sunset.scaledownDelay ?? HOUR,
      deleteDelayMs: spec.sunset.deleteDelay ?? DAY,
      ...(status.versionConflictToken && { conflictTokenAt: status.versionConflictToken }),
      target: toTarget(status.targetVersion),
      current: toVersion(status.currentVersion),
      deprecated: status.deprecatedVersions.flatMap((entry) => toVersion(entry) ?? []),
      conditions: status.conditions,
    }),
  ),
};

const migration = z
  .object({ metadata: z.object({ labels: strings }) })
  .transform(({ metadata }) => ({ migrated: metadata.labels['temporal.io/migrated-to-wd'] === 'true' }));

const legacyFields = z.object({ status: section({ lastModifierIdentity: message }) }).transform(({ status }) => ({
  legacy: { hasTwin: false },
  ...(status.lastModifierIdentity && { lastModifier: status.lastModifierIdentity }),
}));

/** The rename kept every field. */
export const legacyDeploymentParser: Parser<WorkerDeployment> = {
  ties: z.intersection(workerDeploymentParser.ties, migration),
  value: z.intersection(workerDeploymentParser.value, legacyFields),
};

/** For all three kinds of connection. */
export const connectionParser: Parser<ConnectionAccess> = {
  ties: z.object({}),
  value: z
    .object({
      metadata: z.object({ name: z.string(), namespace: text }),
      spec: z.object({
        hostPort: z.string().min(1),
        mutualTLSSecretRef: named,
        apiKeySecretRef: maybe(z.object({ name: z.string(), key: z.string() })),
        tls: section({ serverName: text, caCertSecretRef: named }),
      }),
    })
    .transform(({ metadata, spec }) => ({
      name: metadata.name,
      clusterWide: metadata.namespace === null,
      hostPort: spec.hostPort,
      serverName: spec.tls.serverName,
      mutualTlsSecret: spec.mutualTLSSecretRef,
      apiKeySecret: spec.apiKeySecretRef,
      caSecret: spec.tls.caCertSecretRef,
    })),
};

export const templateParser: Parser<Template> = {
  ties: z
    .object({
      metadata: inNamespace,
      spec: z.object({ workerDeploymentRef: named, temporalWorkerDeploymentRef: named }),
    })
    .transform(({ metadata, spec }) => ({
      parent: objectKey(metadata.namespace, spec.workerDeploymentRef ?? spec.temporalWorkerDeploymentRef ?? ''),
    })),
  value: z
    .object({
      metadata,
      spec: z.object({ template: section({ kind: text }) }),
      status: section({
        conditions,
        versions: many(z.object({ buildID: z.string(), resourceName: text, applyError: message })),
      }),
    })
    .transform(({ metadata, spec, status }) => ({
      name: metadata.name,
      kind: spec.template.kind,
      conditions: status.conditions,
      versions: status.versions.map((entry) => ({
        buildId: entry.buildID,
        resourceName: entry.resourceName,
        error: entry.applyError,
      })),
    })),
};
