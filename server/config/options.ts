import { DAY, HOUR, SECOND } from '@/lib/format/time';
import { authOptions } from './auth-options';
import { logFormats, logLevels } from './config';
import { asFlag } from './spelling';
import * as values from './values';

export interface Option<T = unknown> {
  /** None for a switch, which needs no value on the command line. */
  placeholder?: string;
  help: string;
  read: values.Reader<T>;
  /** Makes it repeatable, and is a second name for it in the settings file. */
  plural?: string;
}

/** Each key is also the setting's name in the file. Its flag and variable are spelled from it. */
export const options = {
  config: { placeholder: 'file', help: 'YAML settings file', read: values.path },
  host: { placeholder: 'address', help: 'address to listen on (default 127.0.0.1)', read: values.host },
  port: { placeholder: 'port', help: 'port to listen on; 0 picks a free one (default 3000)', read: values.port },
  ...authOptions,
  kubeconfig: { placeholder: 'file', help: 'default: as kubectl, else in-cluster', read: values.path },
  context: {
    placeholder: 'name',
    help: 'kubeconfig context to watch (default: the current one)',
    read: values.name,
    plural: 'contexts',
  },
  namespace: {
    placeholder: 'name',
    help: 'namespace to watch (default: all)',
    read: values.namespace,
    plural: 'namespaces',
  },
  clusterName: { placeholder: 'name', help: 'name of a single cluster in URLs', read: values.clusterName },
  dataDir: { placeholder: 'folder', help: 'where history is kept (default: your data folder)', read: values.path },
  databaseUrl: {
    placeholder: 'url',
    help: 'keep history in PostgreSQL, which replicas can share',
    read: values.databaseUrl,
  },
  emitEvents: {
    help: 'put a Kubernetes Event on a WorkerDeployment when its pollers or gate change',
    read: values.boolean,
  },
  temporalAllow: {
    placeholder: 'host:port',
    help: 'dial only these Temporal addresses; * matches any text (default: all)',
    read: values.addressPattern,
    plural: 'temporalAllowList',
  },
  tunnel: {
    placeholder: 'true|false',
    help: "reach cluster-local addresses through the API server's port-forward (default true)",
    read: values.boolean,
  },
  temporalAddress: {
    placeholder: '[cluster/]from=to',
    help: "reach a Connection's hostPort at another address",
    read: values.addressMapping,
    plural: 'temporalAddresses',
  },
  temporalUiUrl: { placeholder: 'url', help: "base of links into Temporal's UI", read: values.baseUrl },
  publicUrl: { placeholder: 'url', help: 'base of the links that Rollcall hands out', read: values.baseUrl },
  pollInterval: {
    placeholder: 'duration',
    help: 'time between readings of a task queue (default 15s)',
    read: values.duration(SECOND, HOUR),
  },
  pollerTimeout: {
    placeholder: 'duration',
    help: 'silence after which a poller is not live (default 90s)',
    read: values.duration(SECOND, DAY),
  },
  startupGrace: {
    placeholder: 'duration',
    help: 'time that a new worker has to start polling (default 2m)',
    read: values.duration(0, DAY),
  },
  holdTime: {
    placeholder: 'duration',
    help: 'how long a passing fault must last to be reported (default 60s)',
    read: values.duration(0, DAY),
  },
  retention: { placeholder: 'duration', help: 'how long history is kept (default 90d)', read: values.duration(SECOND) },
  ignoreTaskQueue: {
    placeholder: 'pattern',
    help: 'task queue that needs no pollers; * matches any text',
    read: values.name,
    plural: 'ignoreTaskQueues',
  },
  gateFailureText: {
    placeholder: 'true|false',
    help: "read and show a failed gate's message (default true)",
    read: values.boolean,
  },
  logFormat: {
    placeholder: 'auto|json|text',
    help: 'form of the log (default auto: JSON in a cluster, text elsewhere)',
    read: values.oneOf(logFormats),
  },
  logLevel: {
    placeholder: 'level',
    help: 'debug, info, warn, error or silent (default info; warn for check and wait)',
    read: values.oneOf(logLevels),
  },
  record: { placeholder: 'file', help: 'write every observation to a new file', read: values.path },
  replay: { placeholder: 'file', help: 'show a recording in place of a cluster', read: values.path },
  demo: { help: 'show the built-in recording (default with no kubeconfig)', read: values.boolean },
} satisfies Record<string, Option>;

export type OptionKey = keyof typeof options;
export const optionKeys = Object.keys(options) as OptionKey[];

export type Value<Key extends OptionKey> = ReturnType<(typeof options)[Key]['read']>;

/** The checked values, from the first of flags, environment and file that sets each. */
export interface OptionValues {
  all<Key extends OptionKey>(key: Key): Value<Key>[];
  one<Key extends OptionKey>(key: Key): Value<Key> | null;
}

/** A value as someone wrote it, and where: `--port`, `ROLLCALL_PORT` or a file's line. */
export interface Written {
  text: string;
  origin: string;
  folder: string;
}
export type Layer = Partial<Record<OptionKey, Written[]>>;

export function optionOf(key: OptionKey): Option {
  return options[key];
}

export function flagOf(key: OptionKey): string {
  return asFlag(key);
}

export function variableOf(key: OptionKey): string {
  return `ROLLCALL_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}
