import type { temporal } from '@temporalio/proto';
import { clip } from '@/lib/format/text';
import type {
  Reading,
  RoutingReading,
  VersionBacklogReading,
  VersionQueuesReading,
  VersionSummary,
} from '@/lib/observation';
import { cutLongText, LONGEST_TEXT } from '@/lib/observation/limits';
import type { Call } from './client';
import { nullIfMissing } from './errors';
import { toBacklog, toInstant, toNumber, toPercentage, toQueueType } from './wire';

const statuses = ['other', 'inactive', 'current', 'ramping', 'draining', 'drained', 'created'] as const;
const PROPAGATING = 1;
const DRAINED = 2;
const PAGE_SIZE = 1000;
const MOST_PAGES = 10;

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

type Routes = Pick<
  RoutingReading,
  'current' | 'ramping' | 'rampPercentage' | 'rampChangedAt' | 'rampingChangedAt' | 'currentChangedAt'
>;

/** `latest` is the build that registered last. */
export type ListedRouting = Routes & { latest: string | null };

/** By the deployment's name. It comes from the visibility store, which can lag. */
export interface Listing extends Reading {
  pages: number;
  routings: Map<string, ListedRouting>;
}

function toRoutes(routing: temporal.api.deployment.v1.IRoutingConfig | null | undefined): Routes {
  const rampChangedAt = [routing?.rampingVersionPercentageChangedTime, routing?.rampingVersionChangedTime].map(
    toInstant,
  );
  return {
    current: routing?.currentDeploymentVersion?.buildId || null,
    ramping: routing?.rampingDeploymentVersion?.buildId || null,
    rampPercentage: toPercentage(routing?.rampingVersionPercentage),
    rampChangedAt: Math.max(...rampChangedAt.map((at) => at ?? 0)) || null,
    rampingChangedAt: toInstant(routing?.rampingVersionChangedTime) ?? undefined,
    currentChangedAt: toInstant(routing?.currentVersionChangedTime) ?? undefined,
  };
}

export function absentRouting(readAt: number): RoutingReading {
  return { readAt, exists: false, ...toRoutes(null), propagating: false, managerIdentity: null, versions: [] };
}

export async function readRouting(call: Call, deploymentName: string): Promise<RoutingReading> {
  const { answer, readAt } = await call('deployment', (service, namespace) =>
    service.describeWorkerDeployment({ namespace, deploymentName }).catch(nullIfMissing),
  );
  if (!answer) return absentRouting(readAt);
  const info = answer.workerDeploymentInfo;
  return cutLongText({
    readAt,
    exists: true,
    ...toRoutes(info?.routingConfig),
    revision: toNumber(info?.routingConfig?.revisionNumber) || undefined,
    propagating: info?.routingConfigUpdateState === PROPAGATING,
    managerIdentity: info?.managerIdentity ? clip(info.managerIdentity) : null,
    versions: (info?.versionSummaries ?? []).map(toSummary).filter(({ buildId }) => buildId),
  });
}

/** Whole or not at all, because a deployment that it lacks counts as one that never started. */
export async function listRoutings(call: Call): Promise<Listing> {
  const listing: Listing = { readAt: 0, pages: 0, routings: new Map() };
  let nextPageToken: Uint8Array | null = null;
  do {
    if (listing.pages++ === MOST_PAGES) throw new Error(`The list of deployments has over ${MOST_PAGES} pages`);
    const page: { pageSize: number; nextPageToken: Uint8Array | null } = { pageSize: PAGE_SIZE, nextPageToken };
    const { answer, readAt } = await call('visibility', (service, namespace) =>
      service.listWorkerDeployments({ namespace, ...page }),
    );
    listing.readAt ||= readAt;
    for (const { name, routingConfig, latestVersionSummary } of answer.workerDeployments) {
      const latest = latestVersionSummary?.deploymentVersion?.buildId || null;
      listing.routings.set(name ?? '', { latest, ...toRoutes(routingConfig) });
    }
    nextPageToken = answer.nextPageToken;
  } while (nextPageToken?.length);
  return listing;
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
