import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '@/lib/format/text';
import type { ServiceAddress } from '@/lib/observation';
import type { Api } from '../api';
import { Failure, toFailure } from '../failure';
import { forwardPort } from './port-forward';
import { findPods, type PodPort } from './service';

const folders = new Set<string>();

function remove(folder: string): void {
  folders.delete(folder);
  rmSync(folder, { recursive: true, force: true });
}

// A one-shot command exits without stopping its sources.
process.once('exit', () => folders.forEach(remove));

/**
 * A local socket that leads to a Service through the API server. Each connection to it finds a ready pod afresh, so a
 * client that reconnects follows the pod. It is a Unix socket in a private folder: any user of this machine could
 * connect to a loopback port, and so borrow our access to the cluster.
 */
export class Tunnel {
  /** Why the last connection did not get through; its client sees only a hang-up. */
  failure: Failure | null = null;
  private readonly server = createServer((client) => void this.carry(client));
  private readonly clients = new Set<Socket>();
  private opening: Promise<string> | null = null;
  private finding: Promise<PodPort[]> | null = null;
  private folder: string | null = null;
  private failures = 0;
  private closed = false;

  constructor(
    private readonly api: Api,
    private readonly service: ServiceAddress,
  ) {}

  /** The socket's path, once the API server has agreed to a port-forward. Rejects only with a `Failure`. */
  open(): Promise<string> {
    // The system may clear its temporary folder under a process that runs for days.
    if (this.server.listening && process.platform !== 'win32' && !existsSync(String(this.server.address()))) {
      this.server.close();
      this.opening = null;
    }
    this.opening ??= this.listen().catch((error: unknown) => {
      this.opening = null;
      throw error;
    });
    return this.opening;
  }

  close(): void {
    this.closed = true;
    this.server.close();
    for (const client of this.clients) client.destroy();
    if (this.folder) remove(this.folder);
  }

  private async listen(): Promise<string> {
    (await this.connect()).destroy();
    if (this.closed) throw new Failure('other', 'The tunnel is closed');
    try {
      if (this.folder) remove(this.folder);
      this.folder = mkdtempSync(join(tmpdir(), 'rollcall-'));
      folders.add(this.folder);
      const path = join(process.platform === 'win32' ? '\\\\?\\pipe' : '', this.folder, 'tunnel');
      await once(this.server.listen(path), 'listening');
      return path;
    } catch (error) {
      throw new Failure('other', `The tunnel needs a writable TMPDIR for its socket: ${messageOf(error)}`);
    }
  }

  private async connect(): Promise<Duplex> {
    this.finding ??= findPods(this.api, this.service).finally(() => {
      this.finding = null;
    });
    const pods = await this.finding;
    // A pod on a lost node stays ready for a while, so each failure moves on to the next.
    const target = pods[this.failures % pods.length] as PodPort;
    return forwardPort(this.api, this.service.namespace, target).catch((error: Failure) => {
      this.failures++;
      throw error.kind === 'not-found' ? new Failure('refused', error.message) : error;
    });
  }

  private async carry(client: Socket): Promise<void> {
    this.clients.add(client);
    client.on('error', () => undefined).on('close', () => this.clients.delete(client));
    try {
      const far = await this.connect();
      if (client.destroyed) return void far.destroy();
      far.once('data', () => {
        this.failure = null;
      });
      far.on('error', (error) => {
        if (!(error instanceof Failure)) return;
        this.failure = error;
        this.failures++;
      });
      pipeline(client, far, client, () => far.destroy());
    } catch (error) {
      this.failure = toFailure(error);
      client.destroy();
    }
  }
}
