import type { Advice, Hit } from '../findings/rule';
import { listNames, named, type Sentence, say } from '../format/sentence';
import { command, kubectlIn, quote } from '../format/shell';
import { list, plural, sentence } from '../format/text';
import type { ClusterObservation, Permission, ProblemKind, ServiceAddress, TemporalStatus } from '../observation';
import { serviceAt } from '../observation/address';
import { namespacesOf } from '../observation/ref';
import type { Finding } from '../views';
import { hasOwnFinding, listNamespaces, reachSource, showsOwnFinding } from './connections';
import { escalation, lastGood, trouble } from './source-problems';

const FIRST_LOCAL_PORT = 7233;
const deploymentFeatures = ['worker deployments', 'worker deployment versions'];
const OWN_CREDENTIALS = 'give Rollcall its own credentials under connections in the settings file';

/** Recordings that are older than `access` have only the address. */
function serviceOf({ access, hostPort }: TemporalStatus): ServiceAddress | undefined {
  if (access) return access.service;
  const service = serviceAt(hostPort, '');
  return service && service.form !== 'bare' ? service : undefined;
}

/** Each address gets a local port of its own, so that all the forwards can run at once. */
function forwardStep(observation: ClusterObservation, hostPort: string, service: ServiceAddress): Advice {
  const { cluster, context, temporal } = observation;
  const addresses = new Set(temporal.filter(serviceOf).map((source) => source.hostPort));
  const taken = temporal.filter((source) => source.address !== source.hostPort).map(({ address }) => address);
  let port = FIRST_LOCAL_PORT + [...addresses].sort().indexOf(hostPort);
  while (taken.some((address) => address.endsWith(`:${port}`))) port += addresses.size;
  const mapping = command('--temporal-address', `${cluster}/${hostPort}=127.0.0.1:${port}`);
  return {
    text: `Forward the Service, and start Rollcall with ${mapping}`,
    command: kubectlIn(
      context,
      service.namespace,
      'port-forward',
      `service/${service.name}`,
      `${port}:${service.port}`,
    ),
  };
}

function describe({ verbs, resource, name, namespace }: Permission): string {
  return `${list(verbs)} on ${resource}${name ? `/${name}` : ''} in ${namespace}`;
}

function canI(context: string | null, { verbs: [verb = 'get'], resource, name, namespace }: Permission): string {
  const [kind = '', subresource] = resource.split('/');
  const subject = [name ? `${kind}/${name}` : kind, ...(subresource ? [`--subresource=${subresource}`] : [])];
  return kubectlIn(context, namespace, 'auth', 'can-i', verb, ...subject);
}

function temporalSteps(observation: ClusterObservation, source: TemporalStatus, kind: ProblemKind): Advice[] {
  const { cluster, context } = observation;
  const { hostPort, address, namespace, access } = source;
  const { permission, inTunnel, notAllowed } = access?.obstacle ?? {};
  const service = serviceOf(source);
  const elsewhere = `name another address with --temporal-address ${cluster}/${hostPort}=HOST:PORT`;
  if (notAllowed)
    return [{ text: say`If you trust it, start Rollcall with --temporal-allow ${named(quote(notAllowed))}` }];
  if (inTunnel && service) {
    if (!permission) {
      const look = kubectlIn(context, service.namespace, 'get', 'services,pods', '-o', 'wide');
      return [{ text: `Check the Service and its pods, or ${elsewhere}`, command: look }];
    }
    const grant = { text: `Or grant ${describe(permission)}`, command: canI(context, permission) };
    return [forwardStep(observation, hostPort, service), grant];
  }
  if (permission) {
    return [{ text: `Grant ${describe(permission)}, or ${OWN_CREDENTIALS}`, command: canI(context, permission) }];
  }
  if (kind === 'not-found') return [listNamespaces(observation, source)];
  if (kind === 'rate-limited') return [{ text: 'Rollcall is backing off. If this lasts, raise --poll-interval' }];
  if (kind === 'clock-skew') return [{ text: 'Set both clocks by NTP, or raise --poller-timeout by the difference' }];
  if (['tls', 'credentials', 'forbidden'].includes(kind)) {
    const text = {
      connection: `Check the Connection's TLS settings and Secret, or ${OWN_CREDENTIALS}`,
      settings: `Check the entry for ${hostPort} under connections in the settings file`,
      environment: "Check the TEMPORAL_* variables and Temporal's profile file",
    };
    return [{ text: text[access?.credentialsFrom ?? 'connection'] }];
  }
  if (kind === 'other' && access?.missingFeatures.some((feature) => deploymentFeatures.includes(feature))) {
    return [{ text: 'Upgrade Temporal, or turn on system.enableDeploymentVersions in its dynamic configuration' }];
  }
  if (service && kind === 'dns' && context !== null) return [forwardStep(observation, hostPort, service)];
  const probe = ['operator', 'namespace', 'describe', '--address', address, '--namespace', namespace];
  return [{ text: `Check that it is reachable from here, or ${elsewhere}`, command: command('temporal', ...probe) }];
}

function reason({ access }: TemporalStatus, kind: ProblemKind): string {
  const { permission, inTunnel, notAllowed } = access?.obstacle ?? {};
  if (notAllowed) return 'it is not on the allow-list';
  if (permission) return `${inTunnel ? 'the tunnel' : 'Rollcall'} needs ${describe(permission)}`;
  return inTunnel ? 'the tunnel does not get through' : trouble[kind];
}

function hitsFor(observation: ClusterObservation, sources: TemporalStatus[], now: number): Hit[] {
  return sources.flatMap((source): Hit[] => {
    const { problem, address, namespace, deployments } = source;
    if (!problem) return [];
    const isSkew = problem.kind === 'clock-skew';
    const summary = (why: string): Sentence =>
      isSkew
        ? say`The clock of Temporal at ${named(address)} differs from ours`
        : say`Cannot read Temporal namespace ${named(namespace)} at ${named(address)}: ${why}`;
    const impact = (whose: string): string =>
      isSkew
        ? 'A poller can be misjudged until we have seen its timestamp advance.'
        : `Task queues of ${whose} turn unknown. Their workers may be fine.`;
    return [
      {
        instance: `temporal:${source.key}`,
        sharedCause: `${address}:${problem.kind}`,
        ...escalation(problem, now),
        summary: summary(reason(source, problem.kind)),
        impact: impact(plural(deployments.length, 'deployment')),
        evidence: [
          { text: sentence(problem.detail), at: problem.sinceAt, atLabel: 'Since' },
          lastGood(source.lastGoodAt),
        ],
        nextSteps: temporalSteps(observation, source, problem.kind),
        affects: deployments.toSorted(),
        namespaces: namespacesOf(deployments),
        outline: { summary: summary(trouble[problem.kind]).text, impact: impact('its deployments') },
      },
    ];
  });
}

function ownSteps({ context }: ClusterObservation, source: TemporalStatus, name: string, kind: ProblemKind): Advice[] {
  if (name.includes('.')) {
    return [{ text: "Temporal allows no dot in a deployment's name. Create the WorkerDeployment under another name" }];
  }
  const { namespace } = source;
  const { at, how } = reachSource(context, source);
  const describe = ['worker', 'deployment', 'describe', '--name', name, '--address', at, '--namespace', namespace];
  const why =
    kind === 'rate-limited' ? 'Temporal refuses these reads while it is busy, and Rollcall keeps trying. ' : '';
  return [{ text: `${why}See whether it answers you${how}`, command: command('temporal', ...describe) }];
}

/** Deployments that cannot be read though Temporal answers: one hit for each kind of trouble. */
function ownHits(observation: ClusterObservation, source: TemporalStatus, now: number): Hit[] {
  const { ownProblems = [], key, namespace, address } = source;
  const byAge = ownProblems.toSorted((a, b) => a.sinceAt - b.sinceAt);
  return byAge
    .filter((problem) => problem === byAge.find(({ kind }) => kind === problem.kind))
    .map((problem) => {
      const affects = byAge.flatMap(({ kind, deployment }) => (kind === problem.kind ? deployment : [])).sort();
      return {
        instance: `temporal-deployments:${key}:${problem.kind}`,
        title: 'Deployment unreadable',
        ...escalation(problem, now),
        summary: say`Cannot read ${listNames(affects)} in Temporal: ${trouble[problem.kind]}`,
        impact: say`The health of ${plural(affects.length, 'deployment')} is unknown. Temporal namespace ${named(namespace)} at ${named(address)} answers other reads.`,
        evidence: [{ text: sentence(problem.detail), at: problem.sinceAt, atLabel: 'Since' }],
        nextSteps: ownSteps(observation, source, problem.deployment, problem.kind),
        affects,
        namespaces: namespacesOf(affects),
        outline: {
          summary: `Cannot read some deployments in Temporal: ${trouble[problem.kind]}`,
          impact: 'Their health is unknown. Temporal answers other reads.',
        },
      };
    });
}

export function temporalHits(observation: ClusterObservation, now: number): Hit[] {
  const { temporal } = observation;
  const unexplained = temporal.filter((source) => !hasOwnFinding(source, now));
  return [...hitsFor(observation, unexplained, now), ...temporal.flatMap((each) => ownHits(observation, each, now))];
}

/** For the problems that have a rule of their own, until its finding is among the `open` ones. */
export function interimHits(observation: ClusterObservation, open: Finding[], now: number): Hit[] {
  const waiting = observation.temporal.filter((source) => hasOwnFinding(source, now) && !showsOwnFinding(source, open));
  return hitsFor(observation, waiting, now);
}
