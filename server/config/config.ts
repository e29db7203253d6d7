import type { Settings } from '@/lib/settings/settings';
import type { AuthConfig } from './auth-options';

export interface AddressMapping {
  /** Null for any cluster. */
  cluster: string | null;
  from: string;
  to: string;
}

/** Our own way into one Temporal address. It is never used for another. Paths are absolute. */
export interface OwnAccess {
  hostPort: string;
  /** Null leaves it to the other fields: any of them turns TLS on. */
  tls: boolean | null;
  serverName: string | null;
  caFile: string | null;
  certFile: string | null;
  keyFile: string | null;
  apiKeyFile: string | null;
}

export interface TemporalConfig {
  own: OwnAccess[];
  /** Patterns of the `host:port`s that may be dialled, in which `*` matches any text. Empty allows all. */
  allowed: string[];
  /** Whether to reach cluster-local addresses through the API server, from outside the cluster. */
  tunnel: boolean;
  addresses: AddressMapping[];
  uiUrl: string | null;
  /** By a Connection's `hostPort`; these win over `uiUrl`. */
  uiUrls: Map<string, string>;
  gateFailureText: boolean;
}

export const logFormats = ['auto', 'json', 'text'] as const;
export const logLevels = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export interface LogConfig {
  format: (typeof logFormats)[number];
  /** Null leaves it to the command. */
  level: (typeof logLevels)[number] | null;
}

/** Flags, environment and settings file, merged and checked. URLs have no closing slash. */
export interface Config {
  host: string;
  port: number;
  kubeconfig: string | null;
  contexts: string[];
  namespaces: string[];
  clusterName: string | null;
  dataDir: string;
  databaseUrl: string | null;
  emitEvents: boolean;
  auth: AuthConfig;
  record: string | null;
  replay: string | null;
  demo: boolean;
  publicUrl: string | null;
  log: LogConfig;
  temporal: TemporalConfig;
  settings: Settings;
}
