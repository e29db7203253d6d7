import { findPrograms, type Programs } from '../lab/host/programs';
import { freePort, Sandbox } from '../lab/host/sandbox';
import { chooseCrds } from '../lab/servers/crds';
import { type Kubernetes, startKubernetes } from '../lab/servers/kubernetes';
import { createTemporal, type TemporalServer } from '../lab/servers/temporal';
import { Etcd } from './fleet/etcd';
import type { CallCount, CallCounter } from './temporal-load';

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

export interface Cluster extends Kubernetes {
  sandbox: Sandbox;
  programs: Programs;
  etcd: Etcd;
}

export interface Servers extends Cluster, CallCounter {
  temporal: TemporalServer;
}

function labPrograms(): Programs {
  const { programs, advice } = findPrograms();
  if (!programs) throw new Error(advice);
  return programs;
}

/** The lab's Kubernetes with nothing that acts on objects: no kubelet, controller or kube-controller-manager. */
export async function startCluster(programs = labPrograms(), sandbox = new Sandbox()): Promise<Cluster> {
  const crds = chooseCrds({ folder: process.env.ROLLCALL_LAB_CRDS || undefined, keda: true, loose: true });
  const kubernetes = await startKubernetes(sandbox, programs, crds);
  await kubernetes.controllerManager.kill();
  return { ...kubernetes, sandbox, programs, etcd: new Etcd(kubernetes.etcdUrl, kubernetes.kube) };
}

/** By Temporal's own metrics, which cannot tell callers apart. */
async function countCalls(metricsUrl: string): Promise<CallCount[]> {
  const lines = (await (await fetch(metricsUrl)).text()).match(/^service_requests(_total)?\{.*$/gm) ?? [];
  return lines
    .filter((line) => line.includes('service_name="frontend"'))
    .map((line) => ({
      namespace: line.match(/\bnamespace="(\w+)"/)?.[1] ?? '',
      operation: line.match(/\boperation="(\w+)"/)?.[1] ?? '',
      count: Number(line.split(' ').at(-1)),
    }))
    .filter(({ namespace }) => temporalNamespaces.includes(namespace));
}

export async function startServers(temporalDb: string | undefined): Promise<Servers> {
  const programs = labPrograms();
  const metricsPort = await freePort();
  const sandbox = new Sandbox();
  const temporal = await createTemporal(sandbox, programs, {
    stock: true,
    namespaces: temporalNamespaces,
    dynamicConfig,
    flags: [`--metrics-port=${metricsPort}`, ...(temporalDb ? [`--db-filename=${temporalDb}`] : [])],
  });
  const [cluster] = await Promise.all([startCluster(programs, sandbox), temporal.start()]);
  return { ...cluster, temporal, countCalls: () => countCalls(`http://127.0.0.1:${metricsPort}/metrics`) };
}
