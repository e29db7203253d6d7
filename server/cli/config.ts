import type { Settings } from '@/lib/settings';

export interface AddressMapping {
  /** Null for any cluster. */
  cluster: string | null;
  from: string;
  to: string;
}

export interface TemporalConfig {
  addresses: AddressMapping[];
  uiUrl: string | null;
  /** By a Connection's `hostPort`; these win over `uiUrl`. */
  uiUrls: Map<string, string>;
  gateFailureText: boolean;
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
  record: string | null;
  replay: string | null;
  demo: boolean;
  publicUrl: string | null;
  temporal: TemporalConfig;
  settings: Settings;
}
