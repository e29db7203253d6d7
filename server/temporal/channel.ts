import { Connection, type ConnectionOptions } from '@temporalio/client';
import { SECOND } from '@/lib/format/time';
import { spell } from './address';

export const DEADLINE_MS = 8 * SECOND;

type Interceptor = NonNullable<ConnectionOptions['interceptors']>[number];

/** Not `withDeadline`: its AsyncLocalStorage, one for each connection, slows every promise of the process on Node 20. */
const addDeadline: Interceptor = (options, nextCall) =>
  nextCall({ ...options, deadline: Date.now() + DEADLINE_MS }) as ReturnType<Interceptor>;

/** The client uses that storage on every call too, to add the namespace's header. Ours is among the fixed headers. */
class PlainConnection extends Connection {
  override withMetadata<T>(_: unknown, call: () => Promise<T>): Promise<T> {
    return call();
  }
}

export interface Dial {
  address: string;
  /** The path of a local socket that leads to `address`. */
  socket?: string;
  options: Pick<ConnectionOptions, 'tls' | 'apiKey' | 'metadata'>;
}

/** gRPC can dial a Unix socket, but Temporal's client takes only `host:port`. */
function overSocket(path: string): typeof Connection {
  return class extends PlainConnection {
    static override readonly Client = class extends Connection.Client {
      constructor(...[, credentials, options]: ConstructorParameters<typeof Connection.Client>) {
        super(`unix:${path}`, credentials, options);
      }
    } as typeof Connection.Client;
  };
}

export function openChannel({ address, socket, options }: Dial, namespace: string): Connection {
  return (socket ? overSocket(socket) : PlainConnection).lazy({
    ...options,
    address: socket ? spell(address) : address,
    metadata: { ...options.metadata, 'temporal-namespace': namespace },
    // The default interceptor makes ten attempts, also when Temporal says that it is overloaded.
    interceptors: [addDeadline],
    channelArgs: {
      // A page of runs comes with their memos, and the default of 4 MB holds only two of the largest.
      'grpc.max_receive_message_length': 32 * 2 ** 20,
      'grpc.enable_channelz': 0,
      'grpc.max_reconnect_backoff_ms': 5 * SECOND,
      ...(socket && { 'grpc.default_authority': spell(address) }),
    },
  });
}
