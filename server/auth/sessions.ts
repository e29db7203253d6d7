import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { OidcConfig } from '../config/auth';
import type { Cookies } from './cookies';
import { type Identity, isAllowed } from './identity';
import type { Seal } from './seal';

export interface Session extends Identity {
  id: string;
  until: number;
}

const COOKIE = 'session';

/** A session is its cookie, so any replica with the same secret accepts it. */
export class Sessions {
  /** By ID, when each would have expired. Only this process knows. */
  private readonly signedOut = new Map<string, number>();
  private readonly answering = new Map<ServerResponse, string>();

  constructor(
    private readonly config: Pick<OidcConfig, 'allowed' | 'sessionLifetimeMs'>,
    private readonly cookies: Cookies,
    private readonly seal: Seal<Session>,
  ) {}

  async start(response: ServerResponse, identity: Identity): Promise<void> {
    const lifeMs = this.config.sessionLifetimeMs;
    const session = { ...identity, id: randomUUID(), until: Date.now() + lifeMs };
    this.cookies.set(response, COOKIE, await this.seal.close(session, session.until), lifeMs);
  }

  /** The allow-list is asked again each time, so taking someone off it ends their session. */
  async find(request: IncomingMessage): Promise<Session | null> {
    const session = await this.seal.open(this.cookies.read(request).get(COOKIE));
    if (!session || session.until <= Date.now() || this.signedOut.has(session.id)) return null;
    return isAllowed(session, this.config.allowed) ? session : null;
  }

  /** Signing out will cut this response short. */
  bind(response: ServerResponse, { id }: Session): void {
    if (response.destroyed) return;
    this.answering.set(response, id);
    response.once('close', () => this.answering.delete(response));
  }

  async end(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.cookies.clear(response, COOKIE);
    const session = await this.find(request);
    if (!session) return;
    for (const [id, until] of this.signedOut) if (until <= Date.now()) this.signedOut.delete(id);
    this.signedOut.set(session.id, session.until);
    for (const [open, id] of this.answering) if (id === session.id) open.destroy();
  }
}
