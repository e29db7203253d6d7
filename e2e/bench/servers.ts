import { findPrograms, type Programs } from '../lab/host/programs';
import { freePort, Sandbox } from '../lab/host/sandbox';
import { chooseCrds } from '../lab/servers/crds';
import { type Kubernetes, startKubernetes } from '../lab/servers/kubernetes';
import { createTemporal, type TemporalServer } from '../lab/servers/temporal';

export const temporalNamespaces = ['bench0', 'bench1', 'bench2', 'bench3', 'bench4'];

/** Long polls, the memory of pollers and every rate limit stay as Temporal ships them. */
const dynamicConfig = {
  'matching.maxDeployments': 100_000,
  // Old versions stay draining, as if workflows were pinned to them.
  'matching.wv.VersionDrainageStatusVisibilityGracePeriod': '87600h',
  // These only make the server cheaper: it shares its cores with what is measured.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'metrics.breakdownByTaskQueue': false,
  'metrics.breakdownByPartition': false,
  'metrics.breakdownByBuildID': false,
};

export interface Servers extends Kubernetes {
  sandbox: Sandbox;
  programs: Programs;
  temporal: TemporalServer;
  temporalMetricsUrl: string;
}

/** The lab's servers with nothing that acts on objects: no kubelet, controller or kube-controller-manager. */
export async function startServers(temporalDb: string | undefined): Promise<Servers> {
  const { programs, advice } = findPrograms();
  if (!programs) throw new Error(advice);
  const metricsPort = await freePort();
  const sandbox = new Sandbox();
  const crds = chooseCrds({ folder: process.env.ROLLCALL_LAB_CRDS || undefined, keda: true, loose: true });
  const temporal = await createTemporal(sandbox, programs, {
    stock: true,
    namespaces: temporalNamespaces,
    dynamicConfig,
    flags: [`--metrics-port=${metricsPort}`, ...(temporalDb ? [`--db-filename=${temporalDb}`] : [])],
  });
  const [kubernetes] = await Promise.all([startKubernetes(sandbox, programs, crds), temporal.start()]);
  await kubernetes.controllerManager.kill();
  return { ...kubernetes, sandbox, programs, temporal, temporalMetricsUrl: `http://127.0.0.1:${metricsPort}/metrics` };
}
