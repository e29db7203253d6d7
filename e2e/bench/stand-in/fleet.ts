import { join } from 'node:path';
import { MINUTE, SECOND } from '@/lib/format/time';
import { apiUrl } from '@/lib/links/urls';
import type { DeploymentView } from '@/lib/views';
import { waitFor } from '../../lab/host/wait';
import { collectionPath, type KubeObject } from '../../lab/servers/kube';
import { Dashboard } from '../dashboard';
import { type Controller, prepareCluster } from '../fleet/cluster';
import { availableStatus, reportCrashLoop } from '../fleet/objects';
import type { Options } from '../options';
import { progress } from '../report';
import { type Cluster, startCluster } from '../servers';
import { StandInMember } from './member';
import { StandInTemporal } from './temporal';

export interface Shape {
  size: number;
  /** In Temporal. */
  namespaces: number;
}

/** A fleet in real Kubernetes, whose Temporal is a stand-in. Its members were promoted three hours ago, and are healthy. */
export class StandInFleet {
  /** Those that have started and are not deleted. */
  members: StandInMember[] = [];
  private readonly dashboards: Dashboard[] = [];
  private made = 0;

  constructor(
    readonly cluster: Cluster,
    readonly temporal: StandInTemporal,
    private readonly namespaces: string[],
    private readonly controller: Controller,
    private readonly nodeFlags: string[],
  ) {}

  /** On an empty data folder, unless `flags` name one. */
  async startDashboard(flags: string[] = []): Promise<Dashboard> {
    const { sandbox, readOnlyKubeconfig } = this.cluster;
    const dataDir = join(sandbox.dir, `data-${this.dashboards.length}`);
    const all = ['--kubeconfig', readOnlyKubeconfig, '--data-dir', dataDir, ...flags];
    const dashboard = await Dashboard.start(sandbox, this.nodeFlags, all);
    this.dashboards.push(dashboard);
    progress(`The dashboard is at ${dashboard.url}, process ${dashboard.pid}`);
    return dashboard;
  }

  /** Gives the time since the dashboard's start. */
  untilHealthy(dashboard: Dashboard, timeoutMs = 5 * MINUTE): Promise<number> {
    return dashboard.untilHealthy(this.members.length, timeoutMs);
  }

  async add(count: number): Promise<StandInMember[]> {
    const added = this.make(count);
    for (const { app, registration } of added) this.temporal.register(app.temporalNamespace, registration);
    await this.put(added.flatMap(({ connection, children, resource }) => [connection, ...children, resource]));
    this.members = [...this.members, ...added];
    return added;
  }

  /** A Connection and a WorkerDeployment that no controller has seen. Temporal does not know them. */
  async addNeverStarted(count: number): Promise<StandInMember[]> {
    const added = this.make(count);
    await this.put(added.flatMap(({ connection, manifest }) => [connection, manifest]));
    return added;
  }

  async remove(members: StandInMember[]): Promise<void> {
    const removed = new Set(members);
    this.members = this.members.filter((member) => !removed.has(member));
    await this.cluster.etcd.delete(members.flatMap((each) => [each.manifest, ...each.children, each.connection]));
    for (const { app, registration } of members) this.temporal.forget(app.temporalNamespace, registration);
  }

  /** The current version's pod exits twice, a second apart, as a kubelet would report it. */
  crashLoop(member: StandInMember): Promise<void> {
    return reportCrashLoop(this.cluster.kube, member.killWorker('exited'), member.current.deployment);
  }

  /** At once, with no steps between. */
  crashLoopAll(members = this.members): Promise<void> {
    return this.put(members.map((member) => member.killWorker('crash-looping')));
  }

  /** Replaces the current version's pod with one that works. */
  async recover(members = this.members): Promise<void> {
    const old = members.map((member) => member.killWorker('exited'));
    await this.put(members.map((member) => member.startPod(member.current, Date.now())));
    await this.cluster.etcd.delete(old);
  }

  /** Rolls out the draining version, in Temporal and then in the status. */
  swapVersions(member: StandInMember): Promise<void> {
    member.swapVersions();
    return this.put([member.resource]);
  }

  /** Scales it to zero. */
  async stopController(): Promise<void> {
    const { deployment, pod } = this.controller;
    const spec = { ...(deployment.spec as object), replicas: 0 };
    await this.cluster.etcd.put([{ ...deployment, spec, status: availableStatus(0) }]);
    await this.cluster.etcd.delete([pod]);
  }

  /** Rollcall knows a pruned version only from having seen it, so each is shown to `dashboard` and then deleted. */
  async addPrunedVersions(dashboard: Dashboard, members: StandInMember[], count: number): Promise<void> {
    const drained = members.flatMap((member) => Array.from({ length: count }, () => member.addDrainedVersion()));
    await this.put([...drained.map(({ deployment }) => deployment), ...members.map(({ resource }) => resource)]);
    for (const { ref, versions } of members) {
      const isShown = async (): Promise<boolean> => {
        const view: DeploymentView = JSON.parse(await dashboard.text(apiUrl.deployment(ref)));
        return versions.every((version) => view.versions.some(({ buildId }) => buildId === version.buildId));
      };
      await waitFor(`the drained versions of ${ref.name}`, isShown);
    }
    const pruned = members.flatMap((member) => member.pruneDrainedVersions());
    await this.cluster.etcd.delete(pruned.map(({ deployment }) => deployment));
    await this.put(members.map(({ resource }) => resource));
  }

  async stopDashboards(): Promise<void> {
    await Promise.all(this.dashboards.map((dashboard) => dashboard.stop()));
  }

  private make(count: number): StandInMember[] {
    return Array.from({ length: count }, () => new StandInMember(this.made++, this.namespaces, this.temporal.address));
  }

  /** Waits for the API server's cache of each kind, which would otherwise fill on the time of what is measured. */
  private async put(objects: KubeObject[]): Promise<void> {
    const { etcd, kube } = this.cluster;
    await etcd.put(
      objects,
      this.dashboards.some(({ isRunning }) => isRunning),
    );
    for (const last of new Map(objects.map((object) => [object.kind, object])).values()) {
      const cached = `${collectionPath(last)}/${last.metadata.name}?resourceVersion=0`;
      await waitFor(`the API server to serve each ${last.kind}`, () => kube.request('GET', cached), {
        intervalMs: SECOND / 10,
      });
    }
  }
}

/** Every dashboard that `use` starts is stopped afterwards, with time to write its profile. */
export async function withStandInFleet<T>(
  { nodeFlag }: Options,
  { size, namespaces }: Shape,
  use: (fleet: StandInFleet) => Promise<T>,
): Promise<T> {
  const names = Array.from({ length: namespaces }, (_, index) => `bench${index}`);
  const temporal = new StandInTemporal(names);
  const [cluster] = await Promise.all([startCluster(), temporal.start()]);
  try {
    const fleet = new StandInFleet(
      cluster,
      temporal,
      names,
      await prepareCluster(cluster.kube, cluster.etcd),
      nodeFlag,
    );
    await fleet.add(size);
    progress(`${size} deployments are in Kubernetes, and in a stand-in for Temporal`);
    return await use(fleet).finally(() => fleet.stopDashboards());
  } finally {
    temporal.close();
    await cluster.sandbox.close();
  }
}
