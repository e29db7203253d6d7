import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Site } from '../http/site';

/** Our own cookies, by their names without the prefix. Values must need no escaping. */
export class Cookies {
  private readonly prefix: string;
  private readonly attributes: string;

  constructor({ publicUrl, basePath }: Pick<Site, 'publicUrl' | 'basePath'>) {
    const isSecure = publicUrl?.startsWith('https:');
    // No other host can set a __Host- cookie, but it must go to every path of ours.
    this.prefix = `${isSecure ? (basePath ? '__Secure-' : '__Host-') : ''}rollcall_`;
    // Strict would keep the cookie from a link in a chat, and from the provider's redirect.
    this.attributes = `Path=${basePath || '/'}; HttpOnly; SameSite=Lax${isSecure ? '; Secure' : ''}`;
  }

  /** Oldest first, as browsers send them. */
  read(request: IncomingMessage): Map<string, string> {
    const found = new Map<string, string>();
    for (const pair of request.headers.cookie?.split(';') ?? []) {
      const [name = '', value = ''] = pair.trim().split('=');
      const short = name.slice(this.prefix.length);
      // Of two with one name, the first has the longer path, and the other is that of a Rollcall above us.
      if (name.startsWith(this.prefix) && /^[\w-]+$/.test(short) && !found.has(short)) found.set(short, value);
    }
    return found;
  }

  set(response: ServerResponse, name: string, value: string, lifeMs: number): void {
    const cookie = `${this.prefix}${name}=${value}; Max-Age=${Math.ceil(lifeMs / 1000)}; ${this.attributes}`;
    response.appendHeader('Set-Cookie', cookie);
  }

  clear(response: ServerResponse, name: string): void {
    this.set(response, name, '', 0);
  }
}
