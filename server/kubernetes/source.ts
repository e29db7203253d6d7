import type { Controller, KubernetesFacts, WatchStatus } from '@/lib/observation';
import type { Api } from './api';
import type { ConnectionAccess } from './parse/temporal-io';

/** One cluster, as its watches see it. */
export interface KubernetesSource {
  readonly cluster: string;
  readonly context: string | null;
  readonly server: string;
  readonly api: Api;
  /** `onChange` names each deployment whose facts, coverage included, may have changed. */
  start(onChange: (namespace: string, name: string) => void): void;
  stop(): void;
  /** Whether the namespace is among those we were asked to watch. */
  covers(namespace: string): boolean;
  facts(namespace: string, name: string): KubernetesFacts;
  watches(): WatchStatus[];
  controllers(): Controller[];
  /** Of the connection that this deployment names. Its Secrets are in the deployment's namespace. */
  access(namespace: string, name: string): ConnectionAccess | null;
  /** Fetches one Secret by name. Rejects with an error that names the cause and none of the contents. */
  readSecret(namespace: string, name: string): Promise<Map<string, Buffer>>;
}
