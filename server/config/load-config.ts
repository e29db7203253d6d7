import envPaths from 'env-paths';
import { defaultSettings } from '@/lib/settings/settings';
import { readAuthConfig } from './auth-options';
import type { AddressMapping, Config } from './config';
import { type Layer, type OptionKey, optionKeys, optionOf, type Value } from './options';
import { readSettingsFile } from './settings-file';
import { suggest } from './spelling';
import { UsageError } from './usage-error';
import { readWritten } from './values';

/** The first layer that sets an option gives all of its values. */
function readAll<Key extends OptionKey>(layers: Layer[], key: Key): Value<Key>[] {
  const written = layers.map((layer) => layer[key]).find((values) => values?.length) ?? [];
  return written.map((each) => readWritten(optionOf(key).read, each) as Value<Key>);
}

/** Options that are not `used` keep their defaults, however they are set. */
export function loadConfig(flags: Layer, variables: Layer, used: OptionKey[] = optionKeys): Config {
  const path = readAll([flags, variables], 'config').at(-1);
  const file = path ? readSettingsFile(path) : null;
  const layers = [flags, variables, file?.layer ?? {}].map(
    (layer): Layer => Object.fromEntries(used.map((key) => [key, layer[key]])),
  );
  const all = <Key extends OptionKey>(key: Key): Value<Key>[] => [...new Set(readAll(layers, key))];
  const one = <Key extends OptionKey>(key: Key): Value<Key> | null => readAll(layers, key).at(-1) ?? null;

  const host = one('host') ?? '127.0.0.1';
  const config: Config = {
    host,
    auth: readAuthConfig({ all, one }, host),
    databaseUrl: one('databaseUrl'),
    emitEvents: one('emitEvents') ?? false,
    port: one('port') ?? 3000,
    kubeconfig: one('kubeconfig'),
    contexts: all('context'),
    namespaces: all('namespace'),
    clusterName: one('clusterName'),
    dataDir: one('dataDir') ?? envPaths('rollcall', { suffix: '' }).data,
    record: one('record'),
    replay: one('replay'),
    demo: one('demo') ?? false,
    publicUrl: one('publicUrl'),
    log: { format: one('logFormat') ?? 'auto', level: one('logLevel') },
    temporal: {
      own: file?.own ?? [],
      allowed: all('temporalAllow'),
      tunnel: one('tunnel') ?? true,
      addresses: all('temporalAddress'),
      uiUrl: one('temporalUiUrl'),
      uiUrls: file?.uiUrls ?? new Map(),
      gateFailureText: one('gateFailureText') ?? true,
    },
    settings: {
      pollIntervalMs: one('pollInterval') ?? defaultSettings.pollIntervalMs,
      pollerTimeoutMs: one('pollerTimeout') ?? defaultSettings.pollerTimeoutMs,
      startupGraceMs: one('startupGrace') ?? defaultSettings.startupGraceMs,
      holdTimeMs: one('holdTime') ?? defaultSettings.holdTimeMs,
      retentionMs: one('retention') ?? defaultSettings.retentionMs,
      ignoreTaskQueues: all('ignoreTaskQueue'),
      links: file?.links ?? [],
      runbooks: file?.runbooks ?? {},
    },
  };
  const modes = (['record', 'replay', 'demo'] as const).filter((mode) => config[mode]);
  if (modes.length > 1) throw new UsageError(`--${modes[0]} and --${modes[1]} cannot be combined. Remove one.`);
  if (config.demo && flags.kubeconfig) throw new UsageError('--demo shows no cluster. Remove it, or --kubeconfig.');
  if (config.clusterName && config.contexts.length > 1) {
    throw new UsageError('--cluster-name names a single cluster. Remove it, or pass only one --context.');
  }
  return config;
}

/** A cluster's credentials for Temporal must never follow an address meant for another cluster. */
export function checkAddresses(addresses: AddressMapping[], clusters: string[]): void {
  for (const { cluster, from, to } of addresses) {
    if (cluster === null && clusters.length > 1) {
      throw new UsageError(
        `With several clusters, --temporal-address must name one, as in ${clusters[0]}/${from}=${to}.`,
      );
    }
    if (cluster !== null && !clusters.includes(cluster)) {
      throw new UsageError(
        `--temporal-address names "${cluster}", a cluster we do not watch. ${suggest(cluster, clusters)}`,
      );
    }
  }
}
