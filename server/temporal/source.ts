import type { Logger } from 'pino';
import type { ReadPlan } from '@/lib/assess/plan';
import type { TemporalFacts, TemporalStatus, WorkerDeployment } from '@/lib/observation';
import { type DeploymentRef, temporalName } from '@/lib/ref';
import { cloudUiUrl } from '@/lib/temporal-ui';
import type { TemporalConfig } from '../cli/config';
import type { ConnectionAccess, KubernetesSource } from '../kubernetes/source';
import { isClusterLocal } from './address';
import { Budget } from './budget';
import { TemporalClient } from './client';
import { type Credentials, loadCredentials, usesSecrets } from './credentials';
import { AccessError } from './errors';
import { TemporalReader } from './reader';

export interface TemporalSourceOptions {
  kubernetes: KubernetesSource;
  config: TemporalConfig;
  pollIntervalMs: number;
  /** By address and namespace, shared among clusters. */
  budgets: Map<string, Budget>;
  /** With several clusters, a cluster-local name might resolve to the wrong one's Service. */
  dialsClusterLocal: boolean;
  log: Logger;
  onChange(namespace: string, name: string): void;
}

/** One cluster's deployments in Temporal. Each is read with its own Connection's address and credential. */
export class TemporalSource {
  private readonly readers = new Map<
    string,
    { reader: TemporalReader; users: Map<string, string>; access: ConnectionAccess }
  >();
  private readonly keyOf = new Map<string, string>();

  constructor(private readonly options: TemporalSourceOptions) {}

  /** Null without a Connection. Nothing is read until `follow` gives a plan. */
  facts(ref: DeploymentRef, resource: WorkerDeployment | null): TemporalFacts | null {
    const name = temporalName(ref);
    const access = resource && this.options.kubernetes.access(ref.namespace, ref.name);
    if (!resource || !access) {
      this.release(name);
      return null;
    }
    const { hostPort, serverName, mutualTlsSecret, apiKeySecret, caSecret } = access;
    const secrets = usesSecrets(access) ? [ref.namespace, mutualTlsSecret, apiKeySecret, caSecret] : [];
    const key = JSON.stringify([hostPort, resource.temporalNamespace, serverName, ...secrets]);
    if (this.keyOf.get(name) !== key) this.release(name);
    const entry = this.readers.get(key) ?? {
      reader: this.openReader(key, ref.namespace, access, resource.temporalNamespace),
      users: new Map<string, string>(),
      access,
    };
    this.readers.set(key, entry);
    this.keyOf.set(name, key);
    entry.users.set(name, access.clusterWide ? access.name : `${ref.namespace}/${access.name}`);
    return entry.reader.facts(name);
  }

  follow(ref: DeploymentRef, plan: ReadPlan): void {
    const name = temporalName(ref);
    this.readers.get(this.keyOf.get(name) ?? '')?.reader.follow(name, plan);
  }

  statuses(): TemporalStatus[] {
    return [...this.readers.values()].map(({ reader, users, access }) => {
      const status = reader.status();
      const secured = usesSecrets(access) || access.serverName ? 'tls' : 'plaintext';
      return {
        ...status,
        access: {
          connections: [...new Set(users.values())].sort(),
          mode: access.apiKeySecret ? 'api-key' : access.mutualTlsSecret ? 'mtls' : secured,
          credentialsFrom: 'connection',
          route: status.address === status.hostPort ? 'direct' : 'mapped',
          certificate: null,
          missingFeatures: [],
        },
      };
    });
  }

  stop(): void {
    for (const name of this.keyOf.keys()) this.release(name);
  }

  private release(name: string): void {
    const key = this.keyOf.get(name) ?? '';
    const entry = this.readers.get(key);
    this.keyOf.delete(name);
    entry?.reader.forget(name);
    entry?.users.delete(name);
    if (entry?.users.size !== 0) return;
    entry.reader.close();
    this.readers.delete(key);
  }

  private openReader(
    key: string,
    secretsNamespace: string,
    access: ConnectionAccess,
    namespace: string,
  ): TemporalReader {
    const { kubernetes, config, budgets, pollIntervalMs, dialsClusterLocal, log, onChange } = this.options;
    const { hostPort } = access;
    const mappings = config.addresses.filter(({ from }) => from === hostPort);
    const mapped =
      mappings.find(({ cluster }) => cluster === kubernetes.cluster) ?? mappings.find(({ cluster }) => !cluster);
    const address = mapped?.to ?? hostPort;
    const budgetKey = `${address} ${namespace}`;
    const budget = budgets.get(budgetKey) ?? new Budget();
    budgets.set(budgetKey, budget);
    const credentials = async (): Promise<Credentials> => {
      if (!mapped && !dialsClusterLocal && isClusterLocal(hostPort)) {
        const flag = `--temporal-address ${kubernetes.cluster}/${hostPort}=HOST:PORT`;
        throw new AccessError(
          'dns',
          `${hostPort} is local to one of several clusters, so it is not dialled without ${flag}`,
        );
      }
      return loadCredentials(access, (name) => kubernetes.readSecret(secretsNamespace, name));
    };
    return new TemporalReader({
      site: { key, hostPort, address, namespace },
      uiUrl: config.uiUrls.get(hostPort) ?? cloudUiUrl(hostPort) ?? config.uiUrl,
      client: new TemporalClient({ address, namespace, budget, credentials }),
      budget,
      pollIntervalMs,
      gateFailureText: config.gateFailureText,
      log,
      onChange: (deploymentName) => {
        const [space = '', name = ''] = deploymentName.split('/');
        onChange(space, name);
      },
    });
  }
}
