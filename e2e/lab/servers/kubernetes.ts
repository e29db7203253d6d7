import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Programs } from '../host/programs';
import { type Child, freePort, type Sandbox, Server } from '../host/sandbox';
import { installCrd } from './crds';
import { Kube, type KubeObject } from './kube';

export interface Kubernetes {
  kube: Kube;
  etcdUrl: string;
  apiServer: Server;
  controllerManager: Child;
  kubeconfig: string;
  readOnlyKubeconfig: string;
  tls: { cert: string; key: string };
}

const read = ['get', 'list', 'watch'];
const readerRules = [
  { apiGroups: ['temporal.io'], resources: ['*'], verbs: read },
  { apiGroups: ['keda.sh'], resources: ['scaledobjects'], verbs: read },
  { apiGroups: ['apps'], resources: ['deployments'], verbs: read },
  { apiGroups: ['autoscaling'], resources: ['horizontalpodautoscalers'], verbs: read },
  { apiGroups: [''], resources: ['pods', 'events'], verbs: read },
  { apiGroups: ['apiextensions.k8s.io'], resources: ['customresourcedefinitions'], verbs: read },
  {
    apiGroups: ['admissionregistration.k8s.io'],
    resources: ['validatingwebhookconfigurations', 'mutatingwebhookconfigurations'],
    verbs: read,
  },
  { apiGroups: [''], resources: ['secrets', 'namespaces', 'pods/log'], verbs: ['get'] },
];

function flags(values: Record<string, string | number | boolean>): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}

function writeKubeconfig(file: string, server: string, ca: string, token: string): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'lab', cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: 'lab', user: { token } }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
    'current-context': 'lab',
  };
  writeFileSync(file, stringify(config), { mode: 0o600 });
  return file;
}

async function grantReading(kube: Kube): Promise<void> {
  const apiGroup = 'rbac.authorization.k8s.io';
  const base = { apiVersion: `${apiGroup}/v1`, metadata: { name: 'rollcall' } };
  await kube.apply({ ...base, kind: 'ClusterRole', rules: readerRules });
  await kube.apply({
    ...base,
    kind: 'ClusterRoleBinding',
    roleRef: { apiGroup, kind: 'ClusterRole', name: 'rollcall' },
    subjects: [{ apiGroup, kind: 'User', name: 'rollcall' }],
  });
}

export async function startKubernetes(sandbox: Sandbox, programs: Programs, crds: KubeObject[]): Promise<Kubernetes> {
  const file = (name: string): string => join(sandbox.dir, name);
  const [etcdPort, peerPort, port] = [await freePort(), await freePort(), await freePort()];
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const peerUrl = `http://127.0.0.1:${peerPort}`;
  const etcd = sandbox.spawn(
    programs.etcd,
    flags({
      'data-dir': file('etcd'),
      'listen-client-urls': etcdUrl,
      'advertise-client-urls': etcdUrl,
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': `default=${peerUrl}`,
      'unsafe-no-fsync': true,
      'log-level': 'error',
    }),
  );

  const [adminToken, readerToken] = [randomUUID(), randomUUID()];
  writeFileSync(file('tokens.csv'), `${adminToken},admin,admin,system:masters\n${readerToken},rollcall,rollcall\n`);
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(file('accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  const readCa = (): string => readFileSync(file('certs/apiserver.crt'), 'utf8');
  const kube = new Kube(`https://127.0.0.1:${port}`, adminToken, readCa);
  const apiFlags = flags({
    'etcd-servers': etcdUrl,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    // The only reconciler that accepts a loopback address.
    'endpoint-reconciler-type': 'none',
    'secure-port': port,
    'cert-dir': file('certs'),
    'token-auth-file': file('tokens.csv'),
    'authorization-mode': 'RBAC',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': file('accounts.key'),
    'service-account-signing-key-file': file('accounts.key'),
    'service-cluster-ip-range': '10.96.0.0/24',
    'disable-admission-plugins': 'ServiceAccount',
    'kubelet-preferred-address-types': 'InternalIP',
    'enable-priority-and-fairness': false,
  });
  const apiServer = new Server(
    () => sandbox.spawn(programs['kube-apiserver'], apiFlags),
    () => kube.request('GET', '/readyz'),
  );
  await etcd.ready(async () => (await fetch(`${etcdUrl}/version`)).ok);
  await apiServer.start();
  await Promise.all([grantReading(kube), ...crds.map((crd) => installCrd(kube, crd))]);

  const kubeconfig = writeKubeconfig(file('admin.kubeconfig'), kube.url, readCa(), adminToken);
  const readOnlyKubeconfig = writeKubeconfig(file('read-only.kubeconfig'), kube.url, readCa(), readerToken);
  // After the CRDs: the garbage collector looks for new kinds only every 30 s.
  const controllerManager = sandbox.spawn(
    programs['kube-controller-manager'],
    flags({
      kubeconfig,
      controllers: 'deployment,replicaset,garbagecollector,namespace,serviceaccount',
      'leader-elect': false,
      'secure-port': 0,
      'kube-api-qps': 200,
      'kube-api-burst': 400,
    }),
  );
  await controllerManager.ready(() => kube.request('GET', '/api/v1/namespaces/default/serviceaccounts/default'));
  const tls = { cert: readCa(), key: readFileSync(file('certs/apiserver.key'), 'utf8') };
  return { kube, etcdUrl, apiServer, controllerManager, kubeconfig, readOnlyKubeconfig, tls };
}
