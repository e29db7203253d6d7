import type { temporal } from '@temporalio/proto';
import { type Condition, condition } from '../servers/conditions';
import { kubeTime, reference } from '../servers/kube';
import type { DeploymentState } from './manager';

export type Description = temporal.api.workflowservice.v1.IDescribeWorkerDeploymentResponse;

export interface GateRun {
  workflowID: string;
  runID: string;
  taskQueue: string;
  status: string;
}

export interface VersionStatus {
  buildID: string;
  status: string;
  [field: string]: unknown;
}

export interface Versions {
  targetVersion: VersionStatus;
  currentVersion?: VersionStatus;
  deprecatedVersions?: VersionStatus[];
  [field: string]: unknown;
}

export interface Reading {
  target: string;
  description: Description | undefined;
  deployments: Map<string, DeploymentState>;
  workflowQueues: string[];
  gates: GateRun[];
}

const statusNames = ['NotRegistered', 'Inactive', 'Current', 'Ramping', 'Draining', 'Drained', 'Created'];

function time(stamp: { seconds?: unknown } | null | undefined): string | undefined {
  return stamp ? kubeTime(Number(stamp.seconds) * 1000) : undefined;
}

function unlessEmpty<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined;
}

export function versionsOf({ target, description, deployments, workflowQueues, gates }: Reading): Versions {
  const info = description?.workerDeploymentInfo;
  const routing = info?.routingConfig;
  const current = routing?.currentDeploymentVersion?.buildId;
  const summaries = new Map(info?.versionSummaries?.map((summary) => [summary.deploymentVersion?.buildId, summary]));

  function version(buildID: string): VersionStatus {
    const deployment = deployments.get(buildID);
    const available = deployment?.status.conditions?.find(
      (each) => each.type === 'Available' && each.status === 'True',
    );
    const status = statusNames[summaries.get(buildID)?.status ?? 0] ?? 'NotRegistered';
    return {
      buildID,
      status,
      deployment: deployment && reference(deployment),
      healthySince: available?.lastTransitionTime,
    };
  }

  function deprecated(buildID: string): VersionStatus {
    const base = version(buildID);
    if (base.status !== 'Drained') return base;
    const drainedSince = time(summaries.get(buildID)?.drainageInfo?.lastChangedTime);
    return { ...base, drainedSince, eligibleForDeletion: deployments.get(buildID)?.status.replicas ? undefined : true };
  }

  const candidate = target !== current && {
    taskQueues: unlessEmpty(workflowQueues.map((name) => ({ name }))),
    testWorkflows: unlessEmpty(gates),
  };
  const ramp = routing?.rampingDeploymentVersion?.buildId === target && {
    rampPercentage: routing.rampingVersionPercentage,
    rampingSince: time(routing.rampingVersionChangedTime),
    rampLastModifiedAt: time(routing.rampingVersionPercentageChangedTime),
  };
  const others = [...deployments.keys()].filter((build) => build !== target && build !== current);
  return {
    targetVersion: { ...version(target), ...candidate, ...ramp },
    currentVersion: current ? version(current) : undefined,
    deprecatedVersions: unlessEmpty(others.sort().map(deprecated)),
    versionCount: summaries.size || undefined,
    managerIdentity: info?.managerIdentity || undefined,
    lastModifierIdentity: info?.lastModifierIdentity || undefined,
    versionConflictToken: Buffer.from(description?.conflictToken ?? []).toString('base64') || undefined,
  };
}

/** Controller 1.3 has only these two. */
export function legacyConditions(conditions: Condition[]): Condition[] {
  return conditions.flatMap((each) => {
    if (each.type !== 'ConnectionHealthy') return each.type === 'RolloutComplete' ? each : [];
    return {
      ...each,
      type: 'TemporalConnectionHealthy',
      reason: each.reason?.replace(/^Connection/, 'TemporalConnection'),
    };
  });
}

export function blockedConditions(reason: string, message: string): Condition[] {
  return ['Ready', 'Progressing'].map((type) => condition(type, false, reason, message));
}

/** `unpolled` are the current version's queues that no worker of any build polls. */
export function rolloutConditions({ targetVersion, currentVersion }: Versions, unpolled: string[]): Condition[] {
  const { buildID, status } = targetVersion;
  const connected = condition(
    'ConnectionHealthy',
    true,
    'ConnectionHealthy',
    'Connection is healthy and auth secret is resolved',
  );
  if (status === 'Current') {
    const complete = `Rollout complete for buildID ${buildID}`;
    // On the promotion pass this still names the old build.
    const version = `Version ${currentVersion?.buildID ?? buildID}`;
    const unpolledMessage = `${version} has no active pollers on task queue(s): ${unpolled.join(', ')}`;
    return [
      connected,
      condition('Ready', true, 'RolloutComplete', complete),
      unpolled.length > 0
        ? condition('Progressing', true, 'WaitingForPollers', unpolledMessage)
        : condition('Progressing', false, 'ActivePollers', `${version} has active pollers on all known task queues`),
      condition('RolloutComplete', true, 'RolloutComplete', complete),
    ];
  }
  const target = `Target version ${buildID}`;
  const [reason, notReady, progress] = {
    Inactive: [
      'WaitingForPromotion',
      `${target} is registered but not yet promoted`,
      `${target} is waiting for promotion to current`,
    ],
    Ramping: ['Ramping', `${target} is ramping`, `${target} is receiving a percentage of new workflows`],
  }[status] ?? [
    'WaitingForPollers',
    `${target} is not yet registered with Temporal`,
    `Waiting for workers with buildID ${buildID} to start polling`,
  ];
  return [connected, condition('Ready', false, reason, notReady), condition('Progressing', true, reason, progress)];
}
