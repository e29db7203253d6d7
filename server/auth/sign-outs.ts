import type { ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import { messageOf } from '@/lib/format/text';
import { SECOND } from '@/lib/format/time';
import { Repeater } from '../monitor/repeater';
import { settlesWithin } from '../monitor/timeout';
import type { Db } from '../store/schema';
import { readSignOuts, type SignOut, writeSignOut } from '../store/sign-outs';

/** A database that hangs must keep nobody out, so a request waits no longer than this for it. */
const LOOKUP_MS = 250;
const SYNC_MS = SECOND;

interface Store {
  db: Db;
  /** Other replicas write to it too. */
  isShared: boolean;
}

/** The sessions that have been signed out, on any replica and before any restart. */
export class SignOuts {
  private readonly known = new Map<string, SignOut>();
  private readonly unwritten = new Set<SignOut>();
  private readonly answering = new Map<ServerResponse, string>();
  private hasRead = false;
  private provide: (store: Store) => void = () => undefined;
  /** The port opens before the database does. */
  private readonly store = new Promise<Store>((resolve) => {
    this.provide = resolve;
  });
  private readonly syncs = new Repeater(async () => {
    const store = await this.store;
    for (const signOut of this.unwritten) await this.write(store, signOut).catch(() => undefined);
    if (store.isShared || !this.hasRead) await this.read(store);
    return SYNC_MS;
  });

  constructor(private readonly log: Logger) {}

  start(store: Store): void {
    this.provide(store);
    this.syncs.runWithin(0);
  }

  /** It does not wait for a database that hangs. */
  stop(): void {
    void this.syncs.stop();
  }

  async has(id: string): Promise<boolean> {
    const store = await this.store;
    if (!this.known.has(id) && (store.isShared || !this.hasRead)) await settlesWithin(this.read(store, id), LOOKUP_MS);
    return this.known.has(id);
  }

  /** False when it could not be stored. That is then tried again until it is. */
  async add({ id, until }: SignOut): Promise<boolean> {
    const signOut = { id, until };
    this.learn([signOut]);
    try {
      await this.write(await this.store, signOut);
      return true;
    } catch (error) {
      this.log.warn(`A sign-out holds only in this process until the database takes it: ${messageOf(error)}`);
      this.unwritten.add(signOut);
      return false;
    }
  }

  /** Signing that session out will cut this response short. */
  bind(response: ServerResponse, id: string): void {
    if (response.destroyed) return;
    this.answering.set(response, id);
    response.once('close', () => this.answering.delete(response));
  }

  private async write({ db }: Store, signOut: SignOut): Promise<void> {
    await writeSignOut(db, signOut);
    this.unwritten.delete(signOut);
  }

  /** Never rejects: the monitor reports a database that is away, and what is known still holds. */
  private async read({ db }: Store, id?: string): Promise<void> {
    const stored = await readSignOuts(db, id).catch(() => null);
    if (stored && id === undefined) this.hasRead = true;
    if (stored?.length) this.learn(stored);
  }

  private learn(signOuts: SignOut[]): void {
    for (const [id, { until }] of this.known) if (until <= Date.now()) this.known.delete(id);
    for (const signOut of signOuts) this.known.set(signOut.id, signOut);
    for (const [response, id] of this.answering) if (this.known.has(id)) response.destroy();
  }
}
