import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { App } from './controller/app';
import { Manager } from './controller/manager';
import { connectionManifest } from './controller/manifests';
import type { AppOptions, LabContext } from './controller/types';
import { findPrograms, type Programs } from './host/programs';
import { Sandbox, type Server } from './host/sandbox';
import { Kubelet } from './kubelet/kubelet';
import { type RealFiles, type RealPrograms, startRealPrograms } from './real/programs';
import { chooseCrds } from './servers/crds';
import { startKubernetes } from './servers/kubernetes';
import { createTemporal, type TemporalOptions } from './servers/temporal';
import { buildWorker } from './worker/build';

const STATUS_INTERVAL_MS = 2000;
/** A kubelet's first crash-loop back-off. */
const BACKOFF_MS = 10_000;

export interface LabOptions {
  /** A folder of upstream CRDs. Defaults to ROLLCALL_LAB_CRDS; `false` insists on the lab's loose ones. */
  crds?: string | false;
  /** `false` leaves the ScaledObject CRD out. */
  keda?: boolean;
  /** Unless `real` is given, servers and kubelet only: no controller Deployment, and only the CRDs that `crds` names. */
  bare?: boolean;
  /** Binaries to run in place of the scripts. Use `RealApp` with them, not `createDeployment`. */
  real?: RealFiles;
  temporal?: TemporalOptions;
}

export interface Lab extends LabContext {
  /** Temporary, and deleted when the lab stops. */
  dir: string;
  kubeconfig: string;
  /** The dashboard's: any write with it is forbidden. */
  readOnlyKubeconfig: string;
  apiServer: Server;
  programs: Programs;
  sandbox: Sandbox;
  real?: RealPrograms;
  /** Creates the namespace, Connection and Secret. The WorkerDeployment comes with the first `deploy`. */
  createDeployment(options: AppOptions): Promise<App>;
  /** Run the real programs against the lab, and reject with their output if they fail. */
  kubectl(...args: string[]): Promise<string>;
  temporalCli(...args: string[]): Promise<string>;
  stop(): Promise<void>;
}

async function refreshStatus(app: App, controller: Manager, stopped: AbortSignal): Promise<void> {
  while (await sleep(STATUS_INTERVAL_MS, true, { signal: stopped }).catch(() => false)) {
    // A pass fails while a test has a server down. The status then stays as it was.
    if (app.exists && !controller.paused) await app.reconcile().catch(() => {});
  }
}

export async function startLab(options: LabOptions = {}): Promise<Lab> {
  const { programs, advice } = findPrograms();
  if (!programs) throw new Error(advice);
  const { real: files, keda = !files || files.keda !== undefined } = options;
  const bare = options.bare && !files;
  const crdFolder = (options.crds ?? process.env.ROLLCALL_LAB_CRDS) || undefined;
  const crds = chooseCrds({ folder: crdFolder, keda, loose: !bare, real: files !== undefined });
  const sandbox = new Sandbox();
  const stopping = new AbortController();
  // Each deployment's wait for its next status listens.
  setMaxListeners(0, stopping.signal);
  const cleanups: (() => unknown)[] = [() => sandbox.close()];
  async function stop(): Promise<void> {
    stopping.abort();
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  }

  try {
    const temporal = await createTemporal(sandbox, programs, options.temporal ?? {});
    cleanups.push(() => temporal.disconnect());
    const [kubernetes, worker] = await Promise.all([
      startKubernetes(sandbox, programs, crds),
      buildWorker(),
      temporal.start(),
    ]);
    const { kube, apiServer, kubeconfig, readOnlyKubeconfig } = kubernetes;
    const heartbeatMs = options.temporal?.stock ? 60_000 : 1000;
    const kubelet = new Kubelet(sandbox, kubernetes, worker, { backoffMs: BACKOFF_MS, heartbeatMs });
    cleanups.push(
      () => kube.close(),
      () => kubelet.stop(),
    );
    await kubelet.start();
    const controller = new Manager(kube);
    // A binary does not tell its release, so the dashboard is not told one either.
    if (!bare) await controller.install(files && 'local');
    const real = files && (await startRealPrograms(sandbox, kubernetes, temporal.address, files));
    const onStop = (cleanup: () => unknown): void => void cleanups.push(cleanup);
    const context: LabContext = { kube, temporal, kubelet, controller, steps: [], onStop };

    async function createDeployment(spec: AppOptions): Promise<App> {
      const { namespace, name, secret } = spec;
      await kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
      await kube.apply(connectionManifest(spec, temporal.address));
      if (secret)
        await kube.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name }, stringData: secret });
      const app = new App(context, spec);
      void refreshStatus(app, controller, stopping.signal);
      return app;
    }

    const env = { KUBECONFIG: kubeconfig, TEMPORAL_ADDRESS: temporal.address };

    return {
      ...context,
      dir: sandbox.dir,
      kubeconfig,
      readOnlyKubeconfig,
      apiServer,
      programs,
      sandbox,
      real,
      createDeployment,
      kubectl: (...args) => sandbox.run(programs.kubectl, args, env),
      temporalCli: (...args) => sandbox.run(programs.temporal, args, env),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
