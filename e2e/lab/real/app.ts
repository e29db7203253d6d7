import type { DeploymentState } from '../controller/manager';
import * as manifests from '../controller/manifests';
import { scalerTemplateManifest } from '../controller/scaler-template';
import type { VersionStatus, Versions } from '../controller/status';
import type { AppOptions, Behaviour, Gate } from '../controller/types';
import {
  sendTraffic,
  startWorkflows,
  type Traffic,
  type WorkflowOptions,
  type Workflows,
} from '../controller/workflows';
import { waitFor } from '../host/wait';
import { versionKey } from '../kubelet/kubelet';
import { Workers } from '../kubelet/workers';
import type { Lab } from '../lab';
import type { KubeObject } from '../servers/kube';

/** Longer than any ramp of the story, with the controller's 10 s between passes, on a busy machine. */
const patience = { timeoutMs: 300_000, intervalMs: 500 };

/** One WorkerDeployment under the real controller. It applies manifests as a user does, and waits on the status. */
export class RealApp {
  readonly deploymentName: string;
  private resource: KubeObject | undefined;

  private constructor(
    private readonly lab: Lab,
    readonly options: AppOptions,
  ) {
    this.deploymentName = manifests.temporalName(options);
  }

  /** Without the real KEDA, a deployment that asks for it gets one replica. */
  static async create(lab: Lab, asked: AppOptions): Promise<RealApp> {
    const options = { ...asked, keda: lab.real?.hasKeda && asked.keda };
    await lab.kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: options.namespace } });
    await lab.kube.apply(manifests.connectionManifest(options, lab.temporal.address));
    return new RealApp(lab, options);
  }

  /** Applies a pod template, and returns the build ID that the controller gives it. */
  async deploy(tag: string, behaviour: Behaviour = {}, gate: Gate | undefined = this.options.gate): Promise<string> {
    const { lab, options } = this;
    const isFirst = !this.resource;
    const template = manifests.podTemplate(options, tag, behaviour);
    const { metadata, ...manifest } = manifests.workerDeploymentManifest({ ...options, gate }, template);
    this.resource = await lab.kube.apply({ ...manifest, metadata: { ...metadata, finalizers: undefined } });
    if (isFirst && options.keda) await lab.kube.apply(scalerTemplateManifest(options, lab.temporal.address));
    return this.wait(`to target ${tag}`, async () => {
      const build = (await this.status())?.targetVersion.buildID;
      return build?.startsWith(`${tag}-`) && build;
    });
  }

  /** Deploys, and waits until the build is current. */
  async release(tag: string, behaviour?: Behaviour): Promise<string> {
    const build = await this.deploy(tag, behaviour);
    await this.reaches(build, 'Current');
    return build;
  }

  reaches(build: string, status: string): Promise<void> {
    return this.until(build, `to be ${status}`, (version) => version?.status === status);
  }

  /** `holds` gets undefined while the status does not list the build. */
  async until(build: string, what: string, holds: (version: VersionStatus | undefined) => boolean): Promise<void> {
    await this.wait(`${build} ${what}`, async () => holds(await this.version(build)));
  }

  async scaledToZero(build: string): Promise<void> {
    await this.wait(`${build} to be scaled to zero`, async () => {
      const metadata = (await this.version(build))?.deployment as KubeObject['metadata'];
      const child = await this.lab.kube.get<DeploymentState>({ apiVersion: 'apps/v1', kind: 'Deployment', metadata });
      return child.spec.replicas === 0;
    });
  }

  startWorkflow(options: WorkflowOptions = {}): Promise<Workflows> {
    return startWorkflows(this.lab.temporal, this.options, options);
  }

  sendTraffic(): Traffic {
    const traffic = sendTraffic(this.lab.temporal, this.options, {});
    this.lab.onStop(traffic.stop);
    return traffic;
  }

  workers(build: string): Workers {
    return new Workers(this.lab.kubelet, versionKey(this.options.namespace, manifests.clean(this.options.name), build));
  }

  private async status(): Promise<Versions | undefined> {
    return this.resource && (await this.lab.kube.get<{ status?: Versions }>(this.resource)).status;
  }

  private async version(build: string): Promise<VersionStatus | undefined> {
    const status = await this.status();
    const versions = [status?.targetVersion, status?.currentVersion, ...(status?.deprecatedVersions ?? [])];
    return versions.find((each) => each?.buildID === build);
  }

  private wait<T>(what: string, probe: () => Promise<T>): Promise<Exclude<T, false | null | undefined>> {
    return waitFor(`${this.deploymentName} ${what}`, probe, patience);
  }
}
