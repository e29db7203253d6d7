import { waitFor } from '../host/wait';
import type { Kube, KubeObject } from '../servers/kube';

export const controllerName = 'temporal-worker-controller';
export const controllerVersion = '1.12.0';
export const controllerNamespace = 'temporal-system';

export interface DeploymentState extends KubeObject {
  spec: { replicas: number };
  status: {
    replicas?: number;
    readyReplicas?: number;
    conditions?: { type: string; status: string; lastTransitionTime: string }[];
  };
}

function managerDeployment(version: string, env: Record<string, string> = {}): KubeObject {
  const matchLabels = {
    'app.kubernetes.io/name': controllerName,
    'app.kubernetes.io/component': 'manager',
    'app.kubernetes.io/instance': controllerName,
  };
  const labels = {
    ...matchLabels,
    'app.kubernetes.io/version': version,
    'app.kubernetes.io/managed-by': 'Helm',
  };
  const container = {
    name: 'manager',
    image: `temporalio/${controllerName}:${version.replace(/^\d/, 'v$&')}`,
    args: ['--leader-elect'],
    env: [
      { name: 'CONTROLLER_IDENTITY', value: `${controllerName}/${controllerNamespace}` },
      { name: 'CONTROLLER_VERSION', value: version },
      { name: 'ALLOWED_KINDS', value: 'HorizontalPodAutoscaler,ScaledObject' },
      ...Object.entries(env).map(([name, value]) => ({ name, value })),
    ],
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace: controllerNamespace, name: `${controllerName}-manager`, labels },
    spec: {
      replicas: 1,
      selector: { matchLabels },
      template: { metadata: { labels }, spec: { containers: [container] } },
    },
  };
}

/** The controller's own Deployment. Its pod has no process: the scripted steps, or the real program, do its work. */
export class Manager {
  readonly deployment = managerDeployment(controllerVersion);
  identity = '';
  /** While set, statuses change only when a step is called. */
  paused = false;

  constructor(private readonly kube: Kube) {}

  async install(version = controllerVersion): Promise<void> {
    const { metadata } = await this.kube.apply({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: controllerNamespace },
    });
    this.identity = `${controllerName}/${controllerNamespace}/${metadata.uid}`;
    await this.upgrade(version);
    await this.start();
  }

  /** Rolls out another release, and does not wait for it. `LAB_CRASH: 'error'` in `env` makes its pods crash-loop. */
  async upgrade(version: string, env?: Record<string, string>): Promise<void> {
    await this.kube.apply(managerDeployment(version, env));
  }

  /** Takes the pod away, and every status freezes. */
  async stop(): Promise<void> {
    this.paused = true;
    await this.scale(0);
  }

  async start(): Promise<void> {
    await this.scale(1);
    this.paused = false;
  }

  private async scale(replicas: number): Promise<void> {
    await this.kube.patch(this.deployment, { spec: { replicas } });
    await waitFor(`the controller to have ${replicas} ready pods`, async () => {
      const { status } = await this.kube.get<DeploymentState>(this.deployment);
      return (status.readyReplicas ?? 0) === replicas;
    });
  }
}
