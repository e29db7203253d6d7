import { onTestFinished, vi } from 'vitest';
import type { ReadPlan } from '@/lib/assess/plan';
import { HOUR } from '@/lib/format/time';
import type { TemporalAccess, TemporalFacts, WorkerDeployment } from '@/lib/observation';
import type { DeploymentRef } from '@/lib/observation/ref';
import { type Config, loadConfig } from '../../config/config';
import { Api } from '../../kubernetes/api';
import { Failure } from '../../kubernetes/failure';
import type { ConnectionAccess } from '../../kubernetes/parse/temporal-io';
import type { KubernetesSource } from '../../kubernetes/source';
import { silentLog } from '../../monitor/testing/rig';
import { Budgets } from '../budget';
import { TemporalSource, type TemporalSourceOptions } from '../source';

export const orders = { cluster: 'prod', namespace: 'shop', name: 'orders' };
export const queue = { name: 'orders', type: 'workflow', pace: 'normal', serving: true } as const;
const resource = { connectionName: 'temporal', temporalNamespace: 'default' } as WorkerDeployment;
const nothing = { queues: [], versions: [], backlogs: [], pinned: [], gates: [], hosts: [] };
const emptyPlan: ReadPlan = { ...nothing, routing: 'normal', work: null, silent: null, trigger: '' };

interface Setting extends Partial<Omit<TemporalSourceOptions, 'config'>> {
  access?: Partial<ConnectionAccess>;
  /** By `namespace/name`. Any other is forbidden, and an error is thrown. */
  secrets?: Record<string, Record<string, string> | Error>;
  config?: Partial<Config>;
  server?: string;
  context?: string | null;
}

export interface Connected {
  source: TemporalSource;
  facts(ref?: DeploymentRef): TemporalFacts;
  follow(plan?: Partial<ReadPlan>, ref?: DeploymentRef): void;
  until<T>(pick: (facts: TemporalFacts) => T, ref?: DeploymentRef): Promise<T>;
  /** Starts reading, and gives the first problem, or null once a reading is in. */
  outcome(): Promise<TemporalFacts['problem']>;
  access(): TemporalAccess | undefined;
}

/** A source whose every deployment has this Connection. It sees neither this machine's environment nor its DNS. */
export function connect(hostPort: string, setting: Setting = {}): Connected {
  const { access, secrets = {}, config, server = '', context = 'prod', ...options } = setting;
  const api = new Api({ name: 'prod', context, namespace: null, server, cluster: {}, user: { token: 'kube' } }, 20_000);
  const none = { serverName: null, mutualTlsSecret: null, apiKeySecret: null, caSecret: null };
  const kubernetes: Partial<KubernetesSource> = {
    cluster: 'prod',
    context,
    server,
    api,
    access: () => ({ name: 'temporal', hostPort, ...none, ...access }),
    readSecret: async (namespace, name) => {
      const secret = secrets[`${namespace}/${name}`] ?? new Failure('forbidden', `Cannot read Secret ${name}`, 403);
      if (secret instanceof Error) throw secret;
      return new Map(Object.entries(secret).map(([key, value]) => [key, Buffer.from(value)]));
    },
  };
  const source = new TemporalSource({
    kubernetes: kubernetes as KubernetesSource,
    config: { ...loadConfig({}, {}), ...config },
    pollIntervalMs: HOUR,
    budgets: new Budgets(),
    dialsClusterLocal: true,
    env: {},
    resolves: async () => false,
    log: silentLog,
    onChange: () => {},
    ...options,
  });
  onTestFinished(() => {
    source.stop();
    api.stop();
  });
  const connected: Connected = {
    source,
    facts: (ref = orders) => source.facts(ref, resource) as TemporalFacts,
    follow(plan = {}, ref = orders) {
      connected.facts(ref);
      source.follow(ref, { ...emptyPlan, ...plan });
    },
    until: (pick, ref) => vi.waitUntil(() => pick(connected.facts(ref)), { timeout: 20_000, interval: 10 }),
    async outcome() {
      connected.follow();
      await connected.until((facts) => facts.problem ?? facts.routing);
      return connected.facts().problem;
    },
    access: () => source.statuses()[0]?.access,
  };
  return connected;
}
