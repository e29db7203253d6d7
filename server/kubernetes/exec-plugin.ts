import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import PQueue from 'p-queue';
import { z } from 'zod';
import { clip } from '@/lib/text';
import { formatDuration, MINUTE, SECOND } from '@/lib/time';
import { Failure } from './failure';
import type { Target } from './kubeconfig';
import type { ExecEntry } from './kubeconfig-file';

const output = z.object({
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine(({ token, clientCertificateData, clientKeyData }) => token || (clientCertificateData && clientKeyData)),
});
type Credential = z.infer<typeof output>['status'];

/** Every watch retries on its own, so a result, good or bad, stands this long. */
const REST_MS = 10 * SECOND;

/** Contexts that share a plugin take turns, so that its second run finds the login that the first one cached. */
const turns = new Map<string, PQueue>();

/**
 * Runs a kubeconfig's credential plugin. The library's runner has no deadline, starts one process per request
 * and caches nothing without an expiry.
 */
export class ExecPlugin {
  private call: Promise<Credential> | null = null;
  private finishedAt = 0;
  private validUntil = 0;

  constructor(
    private readonly exec: ExecEntry,
    private readonly target: Target,
    private readonly signal: AbortSignal,
    private readonly deadlineMs = MINUTE,
  ) {}

  credential(): Promise<Credential> {
    if (this.call && Date.now() < this.validUntil) return this.call;
    this.validUntil = this.finishedAt = Number.POSITIVE_INFINITY;
    const key = JSON.stringify(this.exec);
    const queue = turns.get(key) ?? new PQueue({ concurrency: 1 });
    turns.set(key, queue);
    this.call = queue
      .add(() => this.run())
      .then(
        (credential) => {
          this.finishedAt = Date.now();
          const expiresAt = Date.parse(credential.expirationTimestamp ?? '') || Number.POSITIVE_INFINITY;
          this.validUntil = Math.max(expiresAt - REST_MS, this.finishedAt + REST_MS);
          return credential;
        },
        (error: unknown) => {
          this.finishedAt = Date.now();
          this.refused();
          throw error;
        },
      );
    return this.call;
  }

  /** The server did not accept the last credential. */
  refused(): void {
    this.validUntil = Math.min(this.validUntil, this.finishedAt + REST_MS);
  }

  private environment(): NodeJS.ProcessEnv {
    const { cluster: entry, server } = this.target;
    const caFile = entry['certificate-authority'];
    const cluster = this.exec.provideClusterInfo
      ? {
          server,
          'tls-server-name': entry['tls-server-name'],
          'certificate-authority-data': caFile ? readFileSync(caFile, 'base64') : entry['certificate-authority-data'],
          'insecure-skip-tls-verify': entry['insecure-skip-tls-verify'],
          'proxy-url': entry['proxy-url'] ?? undefined,
          config: entry.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
        }
      : undefined;
    const info = { apiVersion: this.exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false, cluster } };
    const own = Object.fromEntries((this.exec.env ?? []).map(({ name, value }) => [name, value]));
    return { ...process.env, ...own, KUBERNETES_EXEC_INFO: JSON.stringify(info) };
  }

  private run(): Promise<Credential> {
    const { command, args, installHint } = this.exec;
    return new Promise((resolve, reject) => {
      const env = this.environment();
      const child = spawn(command, args ?? [], { env, signal: this.signal, stdio: ['ignore', 'pipe', 'pipe'] });
      const printed = { stdout: '', stderr: '' };
      const fail = (what: string): void => {
        clearTimeout(timer);
        const said = clip(printed.stderr, 300);
        reject(new Failure('credentials', `The credential plugin ${command} ${what}${said && `: ${said}`}`));
      };
      const timer = setTimeout(() => {
        child.kill('SIGKILL');
        fail(`gave no answer in ${formatDuration(this.deadlineMs)}`);
      }, this.deadlineMs);
      for (const name of ['stdout', 'stderr'] as const) {
        child[name].setEncoding('utf8').on('data', (chunk: string) => {
          printed[name] += chunk;
        });
      }
      child.on('error', (error: NodeJS.ErrnoException) =>
        fail(error.code === 'ENOENT' ? `is not installed. ${installHint ?? ''}` : `could not be run (${error.code})`),
      );
      child.on('close', (code) => {
        if (code !== 0) return fail('failed');
        try {
          resolve(output.parse(JSON.parse(printed.stdout)).status);
          clearTimeout(timer);
        } catch {
          fail('did not print an ExecCredential');
        }
      });
    });
  }
}
