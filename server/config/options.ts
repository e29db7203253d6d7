import envPaths from 'env-paths';
import { DAY, SECOND } from '@/lib/format/time';
import { allRules } from '@/lib/rules';
import type { Table, Values } from '@/lib/settings/option';
import { verdictOptions } from '@/lib/settings/settings';
import { boolean, duration, name, oneOf } from '@/lib/settings/values';
import { access } from './access';
import { connections } from './connections';
import { notify } from './notify';
import * as values from './values';

/**
 * Every setting, in the order of `--help`. Those that lib/ reads are in lib/settings/settings.ts.
 * After a change, `npm run generate` writes the JSON Schema and the reference again.
 */
export const options = {
  config: { flag: '--config <file>', value: values.path, help: 'YAML settings file' },
  host: {
    flag: '--host <address>',
    value: values.host,
    default: '127.0.0.1',
    help: 'address to listen on',
    serveOnly: 'ignored',
  },
  port: {
    flag: '--port <port>',
    value: values.port,
    default: '3000',
    help: 'port to listen on; 0 picks a free one',
    details: 'Rollcall ignores `ROLLCALL_PORT=tcp://…`, which Kubernetes sets beside a Service named `rollcall`.',
    serveOnly: 'ignored',
  },

  authMode: {
    flag: '--auth <none|proxy|oidc>',
    value: oneOf(['none', 'proxy', 'oidc']),
    defaultText: 'none, which off loopback must be asked for',
    help: 'how people sign in',
    details:
      '`proxy` needs `--trusted-proxy`. `oidc` needs an issuer, a client ID, one of the three `--allow` flags or `access`, ' +
      'and off loopback `--public-url`.',
    serveOnly: 'ignored',
  },
  oidcIssuer: {
    flag: '--oidc-issuer <url>',
    value: values.issuer,
    help: "the OpenID Connect provider's issuer",
    details:
      'Spell it exactly as the provider does. It must be `https`, except on loopback. ' +
      'For a private CA, set `NODE_EXTRA_CA_CERTS`.',
    needsAuth: ['oidc'],
  },
  oidcClientId: {
    flag: '--oidc-client-id <id>',
    value: name,
    help: "Rollcall's client ID at the provider",
    needsAuth: ['oidc'],
  },
  oidcClientSecret: {
    flag: '--oidc-client-secret <secret>',
    value: values.secret(1),
    defaultText: 'a public client',
    help: 'its secret',
    needsAuth: ['oidc'],
  },
  oidcScopes: {
    flag: '--oidc-scope <scope>',
    value: name,
    repeatable: true,
    help: 'scope to ask for beside openid, email and profile',
    details: 'Some providers need `groups`.',
    needsAuth: ['oidc'],
  },
  oidcGroupsClaim: {
    flag: '--oidc-groups-claim <claim>',
    value: name,
    default: 'groups',
    help: "claim that lists a user's groups",
    details: 'It can be a path, such as `realm_access.roles`.',
    needsAuth: ['oidc'],
  },
  allowGroups: {
    flag: '--allow-group <group>',
    value: name,
    repeatable: true,
    help: 'let in the members of a group',
    needsAuth: ['oidc'],
  },
  allowEmails: {
    flag: '--allow-email <address>',
    value: values.email,
    repeatable: true,
    help: 'let in a verified address',
    needsAuth: ['oidc'],
  },
  allowDomains: {
    flag: '--allow-domain <domain>',
    value: values.domain,
    repeatable: true,
    help: 'let in every verified address at a domain',
    needsAuth: ['oidc'],
  },
  sessionSecret: {
    flag: '--session-secret <secret>',
    value: values.secret(32),
    defaultText: 'new at each start',
    help: 'seals session cookies; the same on every replica',
    details: 'It needs at least 32 characters.',
    needsAuth: ['oidc'],
  },
  sessionLifetimeMs: {
    flag: '--session-lifetime <duration>',
    value: duration(SECOND, 14 * DAY),
    default: '12h',
    help: 'time from signing in to being asked again',
    details: 'It can be at most `14d`, and activity does not extend it.',
    needsAuth: ['oidc'],
  },
  proxyHeader: {
    flag: '--proxy-header <name>',
    value: values.headerName,
    default: 'X-Forwarded-User',
    help: 'header in which the proxy names the user',
    needsAuth: ['proxy'],
  },
  proxyGroupsHeader: {
    flag: '--proxy-groups-header <name>',
    value: values.groupsHeaderName,
    default: 'X-Forwarded-Groups',
    help: "header in which the proxy lists the user's groups, with commas",
    details: 'Only `access` uses it.',
    needsAuth: ['proxy'],
  },
  trustedProxies: {
    flag: '--trusted-proxy <address[/bits]>',
    value: values.subnet,
    repeatable: true,
    help: 'believe those headers only from here',
    needsAuth: ['proxy'],
  },
  apiTokens: {
    flag: '--api-token <token>',
    value: values.token,
    repeatable: true,
    help: 'bearer token for scripts and Prometheus',
    details: 'It needs at least 16 characters.',
    needsAuth: ['oidc', 'proxy'],
  },
  access: {
    value: access,
    help: 'who sees which namespaces',
    details:
      'An entry needs `namespaces`, and `groups` or `emails`. Without `access`, whoever is let in sees everything. ' +
      'See [Access](security.md#access).',
    needsAuth: ['oidc', 'proxy'],
    needsValue: true,
  },

  kubeconfig: {
    flag: '--kubeconfig <file>',
    value: values.path,
    defaultText: 'as kubectl, else in-cluster',
    help: 'kubeconfig to read',
    details: 'Like kubectl, Rollcall otherwise reads the files in `KUBECONFIG`, or else `~/.kube/config`.',
  },
  contexts: {
    flag: '--context <name>',
    value: name,
    repeatable: true,
    defaultText: 'the current one',
    help: 'kubeconfig context to watch',
    details: 'Each is watched as a cluster.',
  },
  namespaces: {
    flag: '--namespace <name>',
    value: values.namespace,
    repeatable: true,
    defaultText: 'all',
    help: 'namespace to watch',
  },
  clusterName: {
    flag: '--cluster-name <name>',
    value: values.clusterName,
    help: 'name of a single cluster in URLs',
    details: "History is kept under it. Without it, the name is the context's, made URL-safe, or in a pod `local`.",
  },
  ownerLabels: {
    flag: '--owner-label <key>',
    value: values.labelKey,
    repeatable: true,
    default: ['team', 'owner'],
    defaultText: 'team, then owner',
    help: "label that names a deployment's owner",
    details: 'The first that the WorkerDeployment has counts, or else the first that its pod template has.',
  },
  dataDir: {
    flag: '--data-dir <folder>',
    value: values.path,
    default: envPaths('rollcall', { suffix: '' }).data,
    defaultText: 'your data folder',
    help: 'where history is kept',
    details: 'On Linux, your data folder is `~/.local/share/rollcall`.',
    serveOnly: 'ignored',
  },
  databaseUrl: {
    flag: '--database-url <url>',
    value: values.databaseUrl,
    help: 'keep history in PostgreSQL, which replicas can share',
    details: 'It begins with `postgres://` or `postgresql://`.',
    serveOnly: 'ignored',
  },
  emitEvents: {
    flag: '--emit-events',
    value: boolean,
    default: 'false',
    help: 'put a Kubernetes Event on a WorkerDeployment when its pollers or gate change',
    serveOnly: 'refused',
  },
  notify: {
    value: notify,
    default: [],
    help: 'webhooks to post problems and rollouts to',
    details: '[Chat](chat.md) says what is posted, and when.',
    serveOnly: 'ignored',
  },

  temporalAllowList: {
    flag: '--temporal-allow <host:port>',
    value: values.addressPattern,
    repeatable: true,
    defaultText: 'all',
    help: 'dial only these Temporal addresses; * matches any text',
  },
  tunnel: {
    flag: '--tunnel <true|false>',
    value: boolean,
    default: 'true',
    help: "reach cluster-local addresses through the API server's port-forward",
    details: 'This applies only outside the cluster.',
  },
  temporalAddresses: {
    flag: '--temporal-address <[cluster/]from=to>',
    value: values.addressMapping,
    repeatable: true,
    help: "reach a Connection's hostPort at another address",
    details: 'With several clusters, name the cluster.',
  },
  connections: {
    value: connections,
    default: [],
    help: 'UI links and our own access, by Temporal address',
    details: "Each address is listed once, and an entry's credentials are sent to no other.",
  },
  temporalUiUrl: { flag: '--temporal-ui-url <url>', value: values.baseUrl, help: "base of links into Temporal's UI" },
  publicUrl: { flag: '--public-url <url>', value: values.baseUrl, help: 'base of the links that Rollcall hands out' },

  ...verdictOptions(allRules),
  gateFailureText: {
    flag: '--gate-failure-text <true|false>',
    value: boolean,
    default: 'true',
    help: "read and show a failed gate's message",
    details: 'Messages that are already in the history stay there.',
  },
  failureText: {
    flag: '--failure-text <true|false>',
    value: boolean,
    defaultText: 'as --gate-failure-text',
    help: 'read and show why workflows and activities fail',
    details: 'Messages that are already in the history stay there.',
  },
  crashLogs: {
    flag: '--crash-logs',
    value: boolean,
    default: 'false',
    help: "read and show a crashed container's termination message and last log lines",
    details: 'It needs `get` on `pods/log`. Logs can hold secrets: see [who sees them](pods.md#who-sees-the-lines).',
  },

  logFormat: {
    flag: '--log-format <auto|json|text>',
    value: oneOf(['auto', 'json', 'text']),
    default: 'auto',
    help: 'form of the log; auto is JSON in a cluster, text elsewhere',
    details: 'JSON is one pino object a line, with `level`, `time` and `msg`. On a terminal, `auto` is always text.',
  },
  logLevel: {
    flag: '--log-level <level>',
    value: oneOf(['debug', 'info', 'warn', 'error', 'silent']),
    default: 'info',
    help: 'how much to log: debug, info, warn, error or silent',
  },
  record: {
    flag: '--record <file>',
    value: values.path,
    help: 'write every observation to a new file',
    serveOnly: 'refused',
  },
  replay: {
    flag: '--replay <file>',
    value: values.path,
    help: 'show a recording in place of a cluster',
    serveOnly: 'refused',
  },
  demo: {
    flag: '--demo',
    value: boolean,
    default: 'false',
    defaultText: 'on with no kubeconfig',
    help: 'show the built-in recording',
    details: 'In a pod it never plays unasked.',
    serveOnly: 'refused',
  },
} satisfies Table;

export type OptionValues = Values<typeof options>;
