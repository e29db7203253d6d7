import type { temporal } from '@temporalio/proto';
import { clip } from '@/lib/format/text';
import type { RoutingReading, VersionBacklogReading, VersionQueuesReading, VersionSummary } from '@/lib/observation';
import { cutLongText, LONGEST_TEXT } from '@/lib/observation/limits';
import type { Call } from './client';
import { nullIfMissing } from './errors';
import { toBacklog, toFinite, toInstant, toNumber, toQueueType } from './wire';

const statuses = ['other', 'inactive', 'current', 'ramping', 'draining', 'drained', 'created'] as const;
const PROPAGATING = 1;
const DRAINED = 2;

function toSummary(
  wire: temporal.api.deployment.v1.WorkerDeploymentInfo.IWorkerDeploymentVersionSummary,
): VersionSummary {
  return {
    buildId: wire.deploymentVersion?.buildId ?? '',
    status: statuses[wire.status ?? 0] ?? 'other',
    createdAt: toInstant(wire.createTime),
    routedAt: toInstant(wire.routingUpdateTime) ?? undefined,
    firstActivatedAt: toInstant(wire.firstActivationTime),
    lastCurrentAt: toInstant(wire.lastCurrentTime) ?? toInstant(wire.currentSinceTime),
    lastDeactivatedAt: toInstant(wire.lastDeactivationTime),
    drainedAt: wire.drainageInfo?.status === DRAINED ? toInstant(wire.drainageInfo.lastChangedTime) : null,
  };
}

export async function readRouting(call: Call, deploymentName: string): Promise<RoutingReading> {
  const { answer, readAt } = await call('deployment', (service, namespace) =>
    service.describeWorkerDeployment({ namespace, deploymentName }).catch(nullIfMissing),
  );
  const info = answer?.workerDeploymentInfo;
  const routing = info?.routingConfig;
  const rampChangedAt = [routing?.rampingVersionPercentageChangedTime, routing?.rampingVersionChangedTime].map(
    toInstant,
  );
  return cutLongText({
    readAt,
    exists: answer !== null,
    current: routing?.currentDeploymentVersion?.buildId || null,
    ramping: routing?.rampingDeploymentVersion?.buildId || null,
    // A 32-bit float on the wire, so 0.1 arrives as 0.10000000149.
    rampPercentage: Math.round(toFinite(routing?.rampingVersionPercentage) * 100) / 100,
    rampChangedAt: Math.max(...rampChangedAt.map((at) => at ?? 0)) || null,
    rampingChangedAt: toInstant(routing?.rampingVersionChangedTime) ?? undefined,
    currentChangedAt: toInstant(routing?.currentVersionChangedTime) ?? undefined,
    revision: toNumber(routing?.revisionNumber) || undefined,
    propagating: info?.routingConfigUpdateState === PROPAGATING,
    managerIdentity: info?.managerIdentity ? clip(info.managerIdentity) : null,
    versions: (info?.versionSummaries ?? []).map(toSummary).filter(({ buildId }) => buildId),
  });
}

export async function readVersion(
  call: Call,
  deploymentName: string,
  buildId: string,
  withBacklog: boolean,
): Promise<{ names: VersionQueuesReading; backlogs: VersionBacklogReading }> {
  const { answer, readAt } = await call('deployment', (service, namespace) =>
    service
      .describeWorkerDeploymentVersion({
        namespace,
        deploymentVersion: { deploymentName, buildId },
        reportTaskQueueStats: withBacklog,
      })
      .catch(nullIfMissing),
  );
  const queues = (answer?.versionTaskQueues ?? []).flatMap(({ name, type: wireType, stats }) => {
    // Cut, it would be the name of a queue that nobody polls.
    if (name && name.length > LONGEST_TEXT) {
      throw new Error(`A task queue of ${buildId} has a name over the limit of ${LONGEST_TEXT} characters`);
    }
    const type = toQueueType(wireType);
    return name && type ? [{ name, type, backlog: toBacklog(stats) }] : [];
  });
  return {
    names: { readAt, buildId, queues: queues.map(({ name, type }) => ({ name, type })) },
    backlogs: {
      readAt,
      buildId,
      queues: queues.flatMap(({ backlog, ...queue }) => (backlog ? [{ ...queue, backlog }] : [])),
    },
  };
}
