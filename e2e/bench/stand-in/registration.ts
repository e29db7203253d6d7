import type { temporal } from '@temporalio/proto';
import { MINUTE } from '@/lib/format/time';
import { heartbeatOf, stamp } from '../fleet/heartbeat';

type Summary = temporal.api.deployment.v1.WorkerDeploymentInfo.IWorkerDeploymentVersionSummary;

/** An idle worker renews its long polls this often, and sends a heartbeat as often. */
const RENEWAL_MS = MINUTE;
const LISTED_FOR_MS = 5 * MINUTE;
const VERSIONED = 2;
const PROPAGATED = 2;
const statuses = { inactive: 1, current: 2, draining: 4, drained: 5 } as const;
const drainages = { draining: 1, drained: 2 } as const;

export interface Worker {
  pod: string;
  startedAt: number;
  diedAt?: number;
}

export interface RegisteredVersion {
  buildId: string;
  status: keyof typeof statuses;
  createdAt: number;
  currentAt?: number;
  deactivatedAt?: number;
  workers: Worker[];
}

function renewedAt({ startedAt, diedAt = Date.now() }: Worker): number {
  return diedAt - ((diedAt - startedAt) % RENEWAL_MS);
}

/** What Temporal knows of one Worker Deployment, whose versions all poll one idle queue. */
export class Registration {
  versions: RegisteredVersion[] = [];
  private revision = 0;

  constructor(
    readonly name: string,
    readonly queue: string,
  ) {}

  makeCurrent(version: RegisteredVersion, at = Date.now()): void {
    if (this.current) Object.assign(this.current, { status: 'draining', deactivatedAt: at });
    Object.assign(version, { status: 'current', currentAt: at, deactivatedAt: undefined });
    this.revision++;
  }

  info(): temporal.api.deployment.v1.IWorkerDeploymentInfo {
    return {
      name: this.name,
      createTime: stamp(this.versions[0]?.createdAt),
      versionSummaries: this.versions.map((version) => this.summary(version)).reverse(),
      routingConfig: {
        currentDeploymentVersion: this.current && this.ref(this.current),
        currentVersionChangedTime: stamp(this.current?.currentAt),
        revisionNumber: this.revision as never,
      },
      routingConfigUpdateState: PROPAGATED,
    };
  }

  listing(): temporal.api.workflowservice.v1.ListWorkerDeploymentsResponse.IWorkerDeploymentSummary {
    const { versionSummaries, ...info } = this.info();
    const currentVersionSummary = this.current && this.summary(this.current);
    return { ...info, latestVersionSummary: versionSummaries?.[0], currentVersionSummary };
  }

  summary(version: RegisteredVersion): Summary {
    const { status, createdAt, currentAt, deactivatedAt } = version;
    const hasLeft = status === 'draining' || status === 'drained';
    return {
      deploymentVersion: this.ref(version),
      status: statuses[status],
      createTime: stamp(createdAt),
      routingUpdateTime: stamp(deactivatedAt ?? currentAt),
      firstActivationTime: stamp(currentAt),
      lastCurrentTime: stamp(currentAt),
      currentSinceTime: stamp(status === 'current' ? currentAt : undefined),
      lastDeactivationTime: stamp(deactivatedAt),
      drainageInfo: hasLeft ? { status: drainages[status], lastChangedTime: stamp(deactivatedAt) } : undefined,
    };
  }

  queueRouting(): temporal.api.taskqueue.v1.ITaskQueueVersioningInfo | undefined {
    const { current } = this;
    return current && { currentDeploymentVersion: this.ref(current), updateTime: stamp(current.currentAt) };
  }

  pollers(): temporal.api.taskqueue.v1.IPollerInfo[] {
    return this.listed().map(({ version, worker }) => ({
      identity: `1@${worker.pod}`,
      lastAccessTime: stamp(renewedAt(worker)),
      ratePerSecond: 100_000,
      deploymentOptions: { ...this.ref(version), workerVersioningMode: VERSIONED },
    }));
  }

  heartbeats(): temporal.api.worker.v1.IWorkerHeartbeat[] {
    return this.listed().map(({ version: { buildId }, worker }) => {
      const names = { deploymentName: this.name, buildId, queue: this.queue, pod: worker.pod };
      return heartbeatOf(names, worker.startedAt, renewedAt(worker));
    });
  }

  private get current(): RegisteredVersion | undefined {
    return this.versions.find(({ status }) => status === 'current');
  }

  private ref({ buildId }: RegisteredVersion): temporal.api.deployment.v1.IWorkerDeploymentVersion {
    return { deploymentName: this.name, buildId };
  }

  private listed(): { version: RegisteredVersion; worker: Worker }[] {
    const since = Date.now() - LISTED_FOR_MS;
    return this.versions.flatMap((version) =>
      version.workers.filter((worker) => renewedAt(worker) > since).map((worker) => ({ version, worker })),
    );
  }
}
