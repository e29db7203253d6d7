import type { Connection } from '@temporalio/client';
import type { DeploymentState } from '../../lab/controller/manager';
import { childDeployment, podTemplate, temporalName, temporalNamespace } from '../../lab/controller/manifests';
import type { AppOptions } from '../../lab/controller/types';
import type { KubeObject } from '../../lab/servers/kube';
import type { Servers } from '../servers';
import { availableStatus, create, createRunningPod, podManifest, reportCrashLoop, templateOf } from './objects';
import { Poller } from './poller';
import { Work } from './work';

/** One build of one deployment: its Deployment, its one pod, and that pod's poller. */
export class Version {
  poller: Poller;
  private generation = 0;
  private written: DeploymentState | undefined;

  constructor(
    private readonly servers: Servers,
    private readonly polls: Connection,
    private readonly app: AppOptions,
    readonly buildId: string,
  ) {
    this.poller = this.startPoller();
  }

  get identity(): string {
    return `1@${this.podName}`;
  }

  get deployment(): DeploymentState {
    if (!this.written) throw new Error(`${this.podName} is not in Kubernetes yet`);
    return this.written;
  }

  async publish(owner: KubeObject): Promise<void> {
    const { kube, temporal } = this.servers;
    const template = podTemplate(this.app, this.buildId, {});
    const child = await create(kube, childDeployment(this.app, owner, this.buildId, template, temporal.address));
    await createRunningPod(kube, child, this.podName);
    this.written = (await kube.setStatus(child, availableStatus())) as DeploymentState;
  }

  /** The new pod runs before the old one goes. */
  async replacePod(): Promise<void> {
    const { pod, poller } = this;
    this.generation++;
    await createRunningPod(this.servers.kube, this.deployment, this.podName);
    this.poller = this.startPoller();
    if (poller.work) this.poller.work = new Work(null);
    poller.kill();
    await this.servers.kube.delete(pod, { gracePeriodSeconds: '0' });
  }

  async crashLoop(): Promise<void> {
    this.poller.kill();
    await reportCrashLoop(this.servers.kube, this.pod, this.deployment);
  }

  private get podName(): string {
    return `${this.app.name}-${this.buildId.replaceAll('.', '-')}-${this.generation}`;
  }

  private get pod(): KubeObject {
    return podManifest(this.app.namespace, this.podName, templateOf(this.deployment));
  }

  private startPoller(): Poller {
    const { app, buildId, podName: pod } = this;
    const names = { namespace: temporalNamespace(app), deploymentName: temporalName(app), queue: app.name };
    return new Poller(this.polls, { ...names, buildId, pod });
  }
}
