import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { controllerName, controllerNamespace } from '../controller/manager';
import { spawnConfined } from '../host/confine';
import { locate } from '../host/programs';
import type { Child, Sandbox } from '../host/sandbox';
import { AbortWait, waitFor } from '../host/wait';
import type { Kubernetes } from '../servers/kubernetes';

/** Paths of binaries that the user has built. */
export interface RealFiles {
  controller: string;
  keda?: string;
}

export interface RealPrograms {
  hasKeda: boolean;
  /** Resolves, with its last words, when one of them ends. */
  ended: Promise<Error>;
}

const probes = '127.0.0.1:8081';
const listenerFlags = [`--health-probe-bind-address=${probes}`, '--metrics-bind-address=127.0.0.1:8080'];

/** The absolute path, since the programs run in another folder. */
export function executable(flag: string, file: string): string {
  const path = resolve(file);
  if (file === '' || !statSync(path, { throwIfNoEntry: false })) throw new Error(`${flag}: there is no file "${file}"`);
  if (!locate(basename(path), [dirname(path)])) throw new Error(`${flag}: ${file} is not an executable file`);
  return path;
}

/** Neither starts without a certificate, though nothing in the lab calls their webhooks or KEDA's metrics service. */
function writeCertificate(folder: string, { cert, key }: Kubernetes['tls']): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries({ 'ca.crt': cert, 'tls.crt': cert, 'tls.key': key })) {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
  }
}

async function endOf(name: string, child: Child): Promise<AbortWait> {
  const code = await child.exited;
  return new AbortWait(`${name} ended with exit code ${code}\n${child.output.slice(-2000)}`.trim());
}

export async function startRealPrograms(
  sandbox: Sandbox,
  { kube, kubeconfig, tls }: Pick<Kubernetes, 'kubeconfig' | 'tls'> & { kube: { url: string } },
  temporalAddress: string,
  files: RealFiles,
): Promise<RealPrograms> {
  const certificates = join(sandbox.dir, 'k8s-webhook-server', 'serving-certs');
  writeCertificate(certificates, tls);
  const ports = [kube.url, `grpc://${temporalAddress}`].map((url) => Number(new URL(url).port));
  const ends: Promise<Error>[] = [];

  async function start(name: string, program: string, args: string[], env: Record<string, string>): Promise<void> {
    const { child, isReady } = await spawnConfined(sandbox, {
      program,
      args: [...listenerFlags, ...args],
      env: { KUBECONFIG: kubeconfig, TMPDIR: sandbox.dir, POD_NAMESPACE: controllerNamespace, ...env },
      ports,
      readyUrl: `http://${probes}/readyz`,
    });
    const end = endOf(`${name} (${program})`, child);
    ends.push(end);
    await waitFor(`${name} (${program}) to answer on /readyz`, async () => {
      if (!child.running) throw await end;
      return isReady();
    });
  }

  await Promise.all([
    start('The controller', files.controller, [], {
      CONTROLLER_IDENTITY: `${controllerName}/${controllerNamespace}`,
      ALLOWED_KINDS: 'HorizontalPodAutoscaler,ScaledObject',
    }),
    files.keda &&
      start('KEDA', files.keda, ['--metrics-service-bind-address=127.0.0.1:9666', `--cert-dir=${certificates}`], {
        WATCH_NAMESPACE: '',
        KEDA_CLUSTER_OBJECT_NAMESPACE: controllerNamespace,
      }),
  ]);
  return { hasKeda: files.keda !== undefined, ended: Promise.race(ends) };
}
