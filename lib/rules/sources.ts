import type { Hit, RuleRecord } from '../findings/rule';
import type { ClusterObservation, Problem, ProblemKind, TemporalStatus, WatchKind, WatchStatus } from '../observation';
import { list, plural } from '../text';
import { thresholds } from '../thresholds';
import { formatDuration } from '../time';
import type { NextStep } from '../views';
import { command, kubectlIn } from './commands';
import { sentence } from './phrases';

export interface PlatformRule extends RuleRecord {
  check(observation: ClusterObservation, now: number): Hit[];
}

/** Verdicts go on without these, so their loss never becomes a warning. */
export const optionalWatches: WatchKind[] = ['controllers', 'events'];

const trouble: Record<ProblemKind, string> = {
  refused: 'the connection is refused',
  dns: 'its name does not resolve',
  tls: 'the TLS handshake fails',
  timeout: 'it does not answer',
  credentials: 'the credentials do not work',
  forbidden: 'access is forbidden',
  'rate-limited': 'it is rate-limiting us',
  'not-found': 'it does not exist',
  'clock-skew': 'its clock differs from ours',
  other: 'it answers with an error',
};

/** A problem's own start is lost when Rollcall restarts, so the finding's age counts too. */
function escalation({ sinceAt }: Problem, now: number): Pick<Hit, 'severity' | 'warnsAfterMs'> {
  const warnsAfterMs = thresholds.sourceWarningMs;
  return { severity: now - sinceAt >= warnsAfterMs ? 'warning' : 'info', warnsAfterMs };
}

function lastGood(at: number | null): { text: string; at?: number } {
  return at === null ? { text: 'It has not been read since Rollcall started.' } : { text: 'Last good reading:', at };
}

function kubernetesSteps({ context }: ClusterObservation, watches: WatchStatus[], kind: ProblemKind): NextStep[] {
  const [first] = watches;
  if (kind === 'forbidden' && first) {
    const resources = [...new Set(watches.map(({ resource }) => resource))];
    const scope = first.namespace ? [] : ['--all-namespaces'];
    const narrow = first.namespace ? '' : ', or watch only the namespaces you may read with --namespace';
    return [
      {
        text: `Grant get, list and watch on ${list(resources, 9)}${narrow}`,
        command: kubectlIn(context, first.namespace, 'auth', 'can-i', 'watch', first.resource, ...scope),
      },
    ];
  }
  const advice = kind === 'credentials' ? 'Sign in to the cluster again' : 'Check that the cluster is reachable';
  return [
    {
      text: `${advice}, or choose another with --kubeconfig and --context`,
      command: kubectlIn(context, null, 'version'),
    },
  ];
}

function kubernetesHits(observation: ClusterObservation, now: number): Hit[] {
  // A controller outside the namespaces we may read is normal.
  const failed = observation.watches.filter(
    ({ problem, kind, coverage }) => problem && coverage === 'failed' && kind !== 'controllers',
  );
  // A missing permission and an unreachable server are different problems, whatever else fails.
  return [true, false].flatMap((forbidden): Hit[] => {
    const watches = failed.filter(({ problem }) => (problem?.kind === 'forbidden') === forbidden);
    const problem = watches.flatMap((watch) => watch.problem ?? []).sort((a, b) => a.sinceAt - b.sinceAt)[0];
    if (!problem) return [];
    const needed = watches.filter(({ kind }) => !optionalWatches.includes(kind));
    const resources = [...new Set(watches.map(({ resource }) => resource))];
    const what =
      !forbidden && watches.some(({ kind }) => kind === 'workerDeployments')
        ? 'Kubernetes'
        : `${list(resources)} in Kubernetes`;
    return [
      {
        instance: forbidden ? 'kubernetes-forbidden' : 'kubernetes',
        ...(needed.length > 0 && escalation(problem, now)),
        summary: `Cannot read ${what} at ${observation.server}: ${trouble[problem.kind]}`,
        impact:
          needed.length > 0
            ? 'What depends on it is shown as unknown. The workers may be fine.'
            : 'Findings give fewer details. Health is still judged.',
        evidence: [
          { text: sentence(problem.detail), at: problem.sinceAt, atLabel: 'Since' },
          lastGood(watches[0]?.lastGoodAt ?? null),
        ],
        nextSteps: kubernetesSteps(observation, watches, problem.kind),
        names: [observation.server, ...resources],
      },
    ];
  });
}

function temporalSteps(
  { cluster, context }: ClusterObservation,
  { hostPort, address, namespace }: TemporalStatus,
  kind: ProblemKind,
): NextStep[] {
  const probe = command(
    'temporal',
    'operator',
    'namespace',
    'describe',
    '--address',
    address,
    '--namespace',
    namespace,
  );
  if (kind === 'rate-limited') return [{ text: 'Rollcall is backing off. If this lasts, raise --poll-interval' }];
  if (kind === 'clock-skew') return [{ text: 'Set both clocks by NTP, or raise --poller-timeout by the difference' }];
  if (kind === 'not-found')
    return [{ text: 'Create the namespace, or correct workerOptions.temporalNamespace', command: probe }];
  if (['tls', 'credentials', 'forbidden'].includes(kind)) {
    return [{ text: "Check the Connection's TLS settings and Secret, and that Rollcall may get that Secret" }];
  }
  const [, service, place, port] = /^([\w-]+)\.([\w-]+)(?:\.svc(?:\.[\w.-]+)?)?:(\d+)$/.exec(hostPort) ?? [];
  const mapping = `--temporal-address ${cluster}/${hostPort}=127.0.0.1:7233`;
  return service && place && kind === 'dns'
    ? [
        {
          text: `Forward the Service, and start Rollcall with ${mapping}`,
          command: kubectlIn(context, place, 'port-forward', `service/${service}`, `7233:${port}`),
        },
      ]
    : [
        {
          text: `Check that it is reachable from here, or name another address with --temporal-address ${cluster}/${hostPort}=HOST:PORT`,
          command: probe,
        },
      ];
}

function temporalHits(observation: ClusterObservation, now: number): Hit[] {
  return observation.temporal.flatMap((source): Hit[] => {
    const { problem, address, namespace, deployments } = source;
    if (!problem) return [];
    const why = problem.kind === 'not-found' ? 'the namespace does not exist' : trouble[problem.kind];
    return [
      {
        instance: `temporal:${source.key}`,
        sharedCause: `${address}:${problem.kind}`,
        ...escalation(problem, now),
        summary:
          problem.kind === 'clock-skew'
            ? `The clock of Temporal at ${address} differs from ours`
            : `Cannot read Temporal namespace ${namespace} at ${address}: ${why}`,
        impact:
          problem.kind === 'clock-skew'
            ? 'A poller can be misjudged until we have seen its timestamp advance.'
            : `Task queues of ${plural(deployments.length, 'deployment')} turn unknown. Their workers may be fine.`,
        evidence: [
          { text: sentence(problem.detail), at: problem.sinceAt, atLabel: 'Since' },
          lastGood(source.lastGoodAt),
        ],
        nextSteps: temporalSteps(observation, source, problem.kind),
        affects: deployments.toSorted(),
        names: [address, namespace],
      },
    ];
  });
}

const sourceUnavailable: PlatformRule = {
  id: 'SourceUnavailable',
  group: 'Platform',
  title: 'Source unavailable',
  aliases: ['PollerStatusUnknown'],
  severity: 'info',
  severityNote: `info, then warning after ${formatDuration(thresholds.sourceWarningMs)}`,
  firesWhen: 'Rollcall cannot read a source that it needs.',
  meaning:
    'What depends on that source is unknown, and its open findings stay open as stale. It says nothing about the workers.',
  mend: 'Use the flag or grant the permission that the finding names.',
  check: (observation, now) => [...kubernetesHits(observation, now), ...temporalHits(observation, now)],
};

export const platformRules: PlatformRule[] = [sourceUnavailable];
