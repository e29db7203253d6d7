import { type ExecFileException, execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import PQueue from 'p-queue';
import { z } from 'zod';
import { clip } from '@/lib/format/text';
import { formatDuration, MINUTE, SECOND } from '@/lib/format/time';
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

function credentialIn(printed: string): Credential | null {
  try {
    return output.parse(JSON.parse(printed)).status;
  } catch {
    return null;
  }
}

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
    const { command, args } = this.exec;
    const limits = { signal: this.signal, timeout: this.deadlineMs, killSignal: 'SIGKILL' } as const;
    return new Promise((resolve, reject) => {
      const child = execFile(command, args ?? [], { env: this.environment(), ...limits }, (error, stdout, stderr) => {
        const credential = error ? null : credentialIn(stdout);
        if (credential) return resolve(credential);
        const said = clip(stderr, 300);
        const message = `The credential plugin ${command} ${this.faultOf(error)}${said && `: ${said}`}`;
        reject(new Failure('credentials', message));
      });
      // Nobody is there to answer a prompt.
      child.stdin?.destroy();
    });
  }

  /** Not the error's own message, which quotes the arguments. */
  private faultOf(error: ExecFileException | null): string {
    if (!error) return 'did not print an ExecCredential';
    if (error.code === 'ENOENT') return `is not installed. ${this.exec.installHint ?? ''}`;
    if (typeof error.code === 'string') return `could not be run (${error.code})`;
    return error.killed ? `gave no answer in ${formatDuration(this.deadlineMs)}` : 'failed';
  }
}
