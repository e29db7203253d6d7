import type { Hit } from '../../findings/rule';
import type { ClusterObservation, ProblemKind, TemporalStatus } from '../../observation';
import { plural } from '../../text';
import type { NextStep } from '../../views';
import { command, kubectlIn } from '../commands';
import { sentence } from '../phrases';
import { escalation, lastGood, trouble } from './trouble';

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

export function temporalHits(observation: ClusterObservation, now: number): Hit[] {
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
