import type { temporal } from '@temporalio/proto';
import { clip } from '@/lib/format/text';
import { pinnedQuery } from '@/lib/links/temporal-ui';
import type {
  PinnedReading,
  RoutingReading,
  VersionBacklogReading,
  VersionQueuesReading,
  VersionSummary,
} from '@/lib/observation';
import { cutLongText, LONGEST_TEXT } from '@/lib/observation/limits';
import type { Call } from './client';
import { nullIfMissing } from './errors';
import { toBacklog, toFinite, toInstant, toNumber, toQueueType } from './wire';

const statuses = ['other', 'inactive', 'current', 'ramping', 'draining', 'drained', 'created'] as const;
const PROPAGATING = 1;
const DRAINED = 2;
const PINNED_PAGE = 200;
const PINNED_PAGES = 5;

function toSummary(
  wire: temporal.api.deployment.v1.WorkerDeploymentInfo.IWorkerDeploymentVersionSummary,
): VersionSummary {
  return {
    buildId: wire.deploymentVersion?.buildId ?? '',
    status: statuses[wire.status ?? 0] ?? 'other',
    createdAt: toInstant(wire.createTime),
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

/** SQL visibility cannot sort, and lists the newest first: so go back page by page, a few pages at most. */
async function findOldest(call: Call, query: string): Promise<PinnedReading['oldest']> {
  let nextPageToken: Uint8Array | null = null;
  let oldest: PinnedReading['oldest'] = null;
  for (let page = 0; page < PINNED_PAGES; page++) {
    const { answer } = await call('visibility', (service, namespace) =>
      service.listWorkflowExecutions({ namespace, query, pageSize: PINNED_PAGE, nextPageToken }),
    );
    for (const { execution, startTime } of answer.executions) {
      const startedAt = toInstant(startTime);
      if (startedAt === null || (oldest && oldest.startedAt <= startedAt)) continue;
      oldest = { workflowId: execution?.workflowId ?? '', runId: execution?.runId ?? '', startedAt };
    }
    if (!answer.nextPageToken?.length) return oldest;
    nextPageToken = answer.nextPageToken;
  }
  return null;
}

export async function readPinned(
  call: Call,
  deploymentName: string,
  buildId: string,
  previous: PinnedReading | null,
): Promise<PinnedReading> {
  const query = pinnedQuery(deploymentName, buildId);
  const { answer, readAt } = await call('visibility', (service, namespace) =>
    service.countWorkflowExecutions({ namespace, query }),
  );
  const count = toNumber(answer.count);
  // A draining version gets no new workflows, so the same count means the same oldest.
  if (previous?.count === count) return { ...previous, readAt };
  const isListable = count > 0 && count <= PINNED_PAGES * PINNED_PAGE;
  return { readAt, buildId, count, oldest: isListable ? cutLongText(await findOldest(call, query)) : null };
}
