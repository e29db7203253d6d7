import type { Controller, KubernetesFacts, WatchStatus } from '@/lib/observation';
import type { Api } from './api';
import type { ConnectionAccess } from './parse/temporal-io';

/** `isOwn` means that a watch has just told of one of its objects, and not of a first list or of what all share. */
export type OnChange = (namespace: string, name: string, isOwn: boolean) => void;

/** One cluster, as its watches see it. */
export interface KubernetesSource {
  readonly cluster: string;
  readonly context: string | null;
  readonly server: string;
  readonly api: Api;
  /** `onChange` names each deployment whose facts, coverage included, may have changed. */
  start(onChange: OnChange): void;
  stop(): void;
  /** Whether the namespace is among those we were asked to watch. */
  covers(namespace: string): boolean;
  facts(namespace: string, name: string): KubernetesFacts;
  /** Stops naming a deployment that is gone, until its facts are asked for again or it comes back. */
  forget(namespace: string, name: string): void;
  watches(): WatchStatus[];
  controllers(): Controller[];
  /** Of the connection that this deployment names. Its Secrets are in the deployment's namespace. */
  access(namespace: string, name: string): ConnectionAccess | null;
  /** Fetches one Secret by name. Rejects with an error that names the cause and none of the contents. */
  readSecret(namespace: string, name: string): Promise<Map<string, Buffer>>;
}
