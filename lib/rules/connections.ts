import type { Advice, Hit, PlatformRule } from '../findings/rule';
import { listNames, named, say } from '../format/sentence';
import { command, kubectlIn } from '../format/shell';
import { plural, sentence } from '../format/text';
import { DAY, iso } from '../format/time';
import type { ClusterObservation, TemporalAccess, TemporalStatus } from '../observation';
import { hasAnswered } from '../observation';
import { namespacesOf } from '../observation/ref';
import type { Finding } from '../views';
import { reach } from './commands';

const CERTIFICATE_NOTICE_MS = 14 * DAY;

/** Whether a rule of this file names the cause of the source's problem. */
export function hasOwnFinding({ problem, access }: TemporalStatus, now: number): boolean {
  if (!problem) return false;
  const hasExpired = !access?.obstacle && (access?.certificate?.endsAt ?? Number.POSITIVE_INFINITY) <= now;
  // A server that rejects a certificate may say so, or just hang up.
  return (
    problem.kind === 'not-found' || (hasExpired && ['tls', 'credentials', 'refused', 'other'].includes(problem.kind))
  );
}

function groupBy(sources: TemporalStatus[], keyOf: (source: TemporalStatus) => string): TemporalStatus[][] {
  return [...new Set(sources.map(keyOf))].map((key) => sources.filter((source) => keyOf(source) === key));
}

function deploymentsOf(sources: TemporalStatus[]): string[] {
  return sources.flatMap(({ deployments }) => deployments).sort();
}

/** Another failure of a connection hides whether its namespace exists, or which certificate it has. */
function failingFor({ temporal }: ClusterObservation, affects: string[]): TemporalStatus[] {
  return temporal.filter(({ problem, deployments }) => problem && deployments.some((each) => affects.includes(each)));
}

export function reachSource(context: string | null, { address, access }: TemporalStatus): ReturnType<typeof reach> {
  return reach(context, address, access?.route === 'tunnel' ? access.service : undefined);
}

export function listNamespaces({ context }: ClusterObservation, source: TemporalStatus): Advice {
  const { at, how } = reachSource(context, source);
  return {
    text: `Create the namespace, or correct workerOptions.temporalNamespace${how}`,
    command: command('temporal', 'operator', 'namespace', 'list', '--address', at),
  };
}

const temporalNamespaceMissing: PlatformRule = {
  id: 'TemporalNamespaceMissing',
  group: 'Platform',
  title: 'Temporal namespace missing',
  aliases: ['NamespaceNotFound'],
  severity: 'critical',
  held: true,
  firesWhen: 'Temporal answers that the namespace of a WorkerDeployment does not exist.',
  meaning: 'Its workers cannot poll, and the controller cannot roll anything out.',
  mend: "Create the namespace, or correct workerOptions.temporalNamespace or the Connection's hostPort.",
  canDisprove: (observation, affects) =>
    hasAnswered(observation) && failingFor(observation, affects).every(({ problem }) => problem?.kind === 'not-found'),
  check(observation) {
    const missing = observation.temporal.filter(({ problem }) => problem?.kind === 'not-found');
    return groupBy(missing, ({ address, namespace }) => `${address} ${namespace}`).flatMap((sources): Hit[] => {
      const [first] = sources;
      if (!first?.problem) return [];
      const { address, namespace, problem } = first;
      const affects = deploymentsOf(sources);
      const summary = say`Temporal namespace ${named(namespace)} does not exist at ${named(address)}`;
      return [
        {
          instance: `${address} ${namespace}`,
          summary,
          impact: `The workers of ${plural(affects.length, 'deployment')} cannot poll, and no rollout can go on.`,
          evidence: [{ text: sentence(problem.detail), at: problem.sinceAt, atLabel: 'Since' }],
          nextSteps: [listNamespaces(observation, first)],
          affects,
          namespaces: namespacesOf(affects),
          outline: { summary: summary.text, impact: 'The workers that use it cannot poll, and no rollout can go on.' },
        },
      ];
    });
  },
};

function renewal({ context }: ClusterObservation, { credentialsFrom }: TemporalAccess, holder: string): Advice {
  if (credentialsFrom !== 'connection')
    return { text: say`Renew it in ${named(holder)}. Rollcall reads a file again by itself` };
  const [namespace = '', name = ''] = holder.split('/');
  return {
    text: 'See what manages the Secret, renew it there, and restart workers that do not reload it',
    // `describe` would print the annotations, which can hold the whole Secret.
    command: kubectlIn(context, namespace, 'get', 'secret', name, '--show-labels'),
  };
}

const certificateExpiring: PlatformRule = {
  id: 'CertificateExpiring',
  group: 'Platform',
  title: 'Certificate expiring',
  aliases: ['CertificateExpired'],
  severity: 'warning',
  severityNote: 'warning; critical once expired',
  held: true,
  firesWhen: `A connection's client certificate ends within ${CERTIFICATE_NOTICE_MS / DAY} days.`,
  meaning: 'Temporal refuses new connections with it once it has ended. Open ones may last until a restart.',
  mend: 'Renew the certificate in the Secret or file that the finding names.',
  canDisprove: (observation, affects) =>
    hasAnswered(observation) && failingFor(observation, affects).every(({ access }) => access?.certificate),
  check(observation, now) {
    const ending = observation.temporal.filter(
      ({ access }) => access?.certificate && access.certificate.endsAt - now <= CERTIFICATE_NOTICE_MS,
    );
    return groupBy(ending, ({ access }) => access?.certificate?.holder ?? '').flatMap((sources): Hit[] => {
      const access = sources[0]?.access;
      if (!access?.certificate) return [];
      const { holder, endsAt } = access.certificate;
      const isOurs = access.credentialsFrom !== 'connection';
      const hasExpired = endsAt <= now;
      const affects = deploymentsOf(sources);
      const addresses = [...new Set(sources.map(({ hostPort }) => hostPort))];
      const users = plural(affects.length, 'deployment');
      const when = hasExpired ? '' : 'After that, ';
      const refusals = sources.flatMap((source) => (hasOwnFinding(source, now) && source.problem) || []).slice(0, 1);
      const ends = `${hasExpired ? 'ended' : 'ends'} on ${iso(endsAt).slice(0, 10)}`;
      const impactOn = (whom: string): string =>
        isOurs
          ? `${when}Rollcall can no longer connect to read ${whom}. The workers do not use this certificate.`
          : `${when}${when ? 'the' : 'The'} controller and the workers of ${whom} can no longer connect to Temporal.`;
      return [
        {
          instance: holder,
          severity: hasExpired ? 'critical' : 'warning',
          ...(hasExpired && { title: 'Certificate expired' }),
          summary: say`The client certificate in ${isOurs ? '' : 'Secret '}${named(holder)} ${ends}`,
          impact: impactOn(users),
          evidence: [
            { text: say`It is used for ${listNames(addresses)}.`, at: endsAt, atLabel: 'Valid until' },
            ...refusals.map(({ detail, sinceAt }) => ({ text: sentence(detail), at: sinceAt, atLabel: 'Since' })),
          ],
          nextSteps: [renewal(observation, access, holder)],
          affects,
          namespaces: namespacesOf(isOurs ? affects : [...affects, holder]),
          outline: { summary: `A client certificate for Temporal ${ends}`, impact: impactOn('its deployments') },
        },
      ];
    });
  },
};

/** Whether that finding is among these, so that it has outlasted its hold time. */
export function showsOwnFinding({ problem, deployments }: TemporalStatus, findings: Finding[]): boolean {
  const { id } = problem?.kind === 'not-found' ? temporalNamespaceMissing : certificateExpiring;
  return findings.some(({ rule, affects }) => rule === id && deployments.some((each) => affects?.includes(each)));
}

export const connectionRules: PlatformRule[] = [temporalNamespaceMissing, certificateExpiring];
