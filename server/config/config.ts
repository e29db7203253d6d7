import { suggest } from '@/lib/format/nearest';
import type { Option, Table } from '@/lib/settings/option';
import { defaultSettings, type Settings } from '@/lib/settings/settings';
import { UsageError } from '../startup-error';
import { type AuthConfig, readAuthConfig } from './auth';
import { type Layer, readValues, variableOf } from './layers';
import { type OptionValues, options } from './options';
import { readSettingsFile } from './settings-file';

/** Flags, environment and settings file, merged and checked. Paths are absolute. */
export interface Config extends OptionValues {
  auth: AuthConfig;
  /** What lib/ is given, which holds no secret. */
  settings: Settings;
}

export function readVariables(env: NodeJS.Dict<string>, folder: string): Layer {
  const layer: Layer = {};
  for (const [name, option] of Object.entries<Option>(options)) {
    const text = env[variableOf(option)]?.trim() ?? '';
    // Kubernetes sets this form itself in every pod beside a Service named `rollcall`.
    if (name === 'port' && text.startsWith('tcp://')) continue;
    const parts = option.repeatable ? text.split(',').map((part) => part.trim()) : [text];
    layer[name] = parts.filter(Boolean).map((value) => ({ value, origin: () => variableOf(option), folder }));
  }
  return layer;
}

/** The first layer that sets a row gives all of its values. Rows that are not `used` keep their defaults. */
export function loadConfig(flags: Layer, variables: Layer, used: Table = options): Config {
  const firstOf = (layers: Layer[]): Layer =>
    Object.fromEntries(Object.keys(used).map((name) => [name, layers.find((layer) => layer[name]?.length)?.[name]]));
  const path = readValues({ config: options.config }, firstOf([flags, variables])).config;
  const written = firstOf([flags, variables, path ? readSettingsFile(path) : {}]);
  const values: OptionValues = readValues({ ...options, ...used }, written);

  const given = Object.entries(used).flatMap(([name, option]) => (written[name] ? [option] : []));
  const settings = Object.fromEntries(Object.entries(values).filter(([name]) => name in defaultSettings)) as Settings;
  const config = { ...values, auth: readAuthConfig(values, given, written.access?.[0]), settings };
  const modes = (['record', 'replay', 'demo'] as const).filter((mode) => config[mode]);
  if (modes.length > 1) throw new UsageError(`--${modes[0]} and --${modes[1]} cannot be combined. Remove one.`);
  if (config.demo && flags.kubeconfig) throw new UsageError('--demo shows no cluster. Remove it, or --kubeconfig.');
  if (config.clusterName && config.contexts.length > 1) {
    throw new UsageError('--cluster-name names a single cluster. Remove it, or pass only one --context.');
  }
  return config;
}

/** A cluster's credentials for Temporal must never follow an address meant for another cluster. */
export function checkAddresses(addresses: Config['temporalAddresses'], clusters: string[]): void {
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
