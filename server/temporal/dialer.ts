import type { TemporalAccess } from '@/lib/observation';
import { Failure } from '../kubernetes/failure';
import type { ConnectionAccess } from '../kubernetes/parse/temporal-io';
import { MissingPermission } from '../kubernetes/tunnel/service';
import { hostOf } from './address';
import type { Dial } from './channel';
import { type Choices, chooseCredentials } from './choose-credentials';
import { certificateOf, modeOf, toConnectionOptions, usesTls } from './credentials';
import type { Endpoint, OpenEndpoint } from './endpoint';
import type { EndpointResolver } from './endpoint-resolver';
import { AccessError, isTransportFailure, toProblem } from './errors';

interface DialerOptions extends Omit<Choices, 'endpoint'> {
  plan: Endpoint;
  access: ConnectionAccess;
  resolver: EndpointResolver;
}

type Way = Pick<TemporalAccess, 'mode' | 'credentialsFrom' | 'route' | 'certificate' | 'service' | 'obstacle'>;

function fromTunnel(failure: Failure, directly?: string): AccessError {
  const permission = failure instanceof MissingPermission ? failure.permission : undefined;
  const message = `No tunnel through the API server: ${failure.message}${directly ? `. Dialled directly: ${directly}` : ''}`;
  const kind = failure.kind === 'not-found' ? 'refused' : failure.kind;
  return new AccessError(kind, message, { inTunnel: true, ...(permission && { permission }) }, !permission);
}

/** Works out where one Connection's calls go and with which credentials, and can say so without a secret. */
export class Dialer {
  private endpoint: Endpoint | OpenEndpoint;
  private identity: Pick<Way, 'mode' | 'credentialsFrom' | 'certificate'>;
  private obstacle: Way['obstacle'];
  /** Why the tunnel last dropped a call. It is kept until the way around it fails too. */
  private broken: Failure | undefined;

  constructor(private readonly options: DialerOptions) {
    const { access, plan } = options;
    const mode = modeOf({ apiKey: access.apiKeySecret, pair: access.mutualTlsSecret, tls: usesTls(access) });
    this.identity = { mode, credentialsFrom: 'connection', certificate: null };
    this.endpoint = plan;
  }

  get plan(): Endpoint {
    return this.options.plan;
  }

  server(namespace: string): string {
    return this.options.resolver.serverOf(this.endpoint, namespace);
  }

  describe(): Way {
    const { kind, service } = this.endpoint;
    return {
      route: kind,
      ...this.identity,
      ...(service && { service: { namespace: service.namespace, name: service.name, port: service.port } }),
      ...(this.obstacle && { obstacle: this.obstacle }),
    };
  }

  /** Reads Secrets and files afresh. */
  async dial(): Promise<Dial> {
    const { resolver, plan } = this.options;
    resolver.check(plan);
    const opened = await resolver.open(plan, this.broken).catch(async (error: unknown) => {
      // A certificate that ends matters to the workers, whether or not we get through.
      await this.authenticate().catch(() => undefined);
      throw error instanceof Failure ? fromTunnel(error) : error;
    });
    this.endpoint = opened;
    const { target, tunnel } = opened;
    return {
      options: await this.authenticate(),
      ...(tunnel ? { address: plan.address, socket: target } : { address: target }),
    };
  }

  /** Takes note of a failed call, and gives its real cause: gRPC sees a broken tunnel only as a hang-up. */
  failed(error: unknown): unknown {
    const cause = 'tunnel' in this.endpoint && isTransportFailure(error) ? this.explain(this.endpoint, error) : error;
    this.obstacle = cause instanceof AccessError ? cause.obstacle : undefined;
    return cause;
  }

  succeeded(): void {
    this.obstacle = undefined;
    if (this.endpoint.kind === 'tunnel') this.broken = undefined;
  }

  private explain({ tunnel, tunnelFailure, isUnproven }: OpenEndpoint, error: unknown): unknown {
    this.broken = tunnel?.failure ?? undefined;
    if (this.broken) return fromTunnel(this.broken);
    const { kind, detail } = toProblem(error, 0);
    // The right server answered, so a tunnel to it would mend nothing.
    const wasReached = kind === 'tls' && !isUnproven;
    return tunnelFailure && !wasReached ? fromTunnel(tunnelFailure, detail) : error;
  }

  private async authenticate(): Promise<Dial['options']> {
    const credentials = await chooseCredentials({ ...this.options, endpoint: this.endpoint });
    const certificate = certificateOf(credentials);
    this.identity = { mode: modeOf(credentials), credentialsFrom: credentials.from, certificate };
    return toConnectionOptions(credentials, hostOf(this.plan.hostPort));
  }
}
