import pg from 'pg';
import { clip, messageOf } from '@/lib/format/text';
import { StartupError } from '../../startup-error';

function parse(url: string): URL {
  const parsed = /^postgres(ql)?:\/\//i.test(url) && URL.canParse(url) ? new URL(url) : null;
  // An unescaped / ? or # moves a part of the password to where it would be taken for a name, and shown.
  const isCut = parsed && `${parsed.pathname}${parsed.hash}${parsed.username ? '' : parsed.search}`.includes('@');
  if (parsed && !isCut) return parsed;
  throw new StartupError(
    '--database-url must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.',
  );
}

/** A `--database-url`. Only the driver gets the password. */
export class Address {
  /** Host, port and database, for people to read. */
  readonly name: string;
  readonly #url: string;
  readonly #password: string;

  constructor(url: string) {
    parse(url);
    this.#url = url;
    try {
      const { host, port, database, password } = new pg.Client({ connectionString: url });
      this.name = `${host}:${port}/${database ?? ''}`;
      this.#password = password ?? '';
    } catch (error) {
      const file = (error as NodeJS.ErrnoException).path;
      throw new StartupError(
        file
          ? `--database-url names ${file}, which cannot be read.`
          : '--database-url cannot be read. Percent-encode its special characters.',
      );
    }
  }

  clientConfig(timeoutMs: number): pg.ClientConfig {
    return {
      connectionString: this.#url,
      connectionTimeoutMillis: timeoutMs,
      fallback_application_name: 'rollcall',
      keepAlive: true,
    };
  }

  reason(error: unknown): string {
    // Node reports a name whose every address refused as an error with no message.
    const text = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    return clip(this.#password ? text.replaceAll(this.#password, '…') : text, 200);
  }

  problem(error: unknown): string {
    return error instanceof StartupError ? error.message : `PostgreSQL at ${this.name}: ${this.reason(error)}`;
  }
}

/** Whether waiting may mend it: the server is unreachable, starting, stopping, busy or out of room. */
export function isPassing(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return /^(08|53|57|55P03|25006)/.test(error.code ?? '');
  return !(error instanceof StartupError) && !/SASL|SSL|certificate/i.test(messageOf(error));
}
