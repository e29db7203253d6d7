import type { Advice, Hit } from '../findings/rule';
import { listNames, named, say } from '../format/sentence';
import { kubectlIn } from '../format/shell';
import { list, sentence } from '../format/text';
import {
  type ClusterObservation,
  deploymentKinds,
  occasionalKinds,
  type ProblemKind,
  type WatchKind,
  type WatchStatus,
} from '../observation';
import { escalation, lastGood, trouble } from './source-problems';

/** Verdicts go on without these, so their loss becomes a warning only where a deployment is known to use them. */
export const optionalWatches: WatchKind[] = ['controllers', 'events', ...occasionalKinds];

/** A controller outside the namespaces we may read is normal, and so is a kind of connection that nothing names. */
function isMissed({ kind, inUse }: WatchStatus): boolean {
  return inUse === true || !['controllers', 'legacyConnections', 'clusterConnections'].includes(kind);
}

function isNarrowed({ narrowedTo, problem }: WatchStatus): boolean {
  return narrowedTo !== undefined && problem?.kind === 'forbidden';
}

/** An account that is meant for one namespace is no fault, so this never becomes a warning. */
function partialFleet({ watches, context }: ClusterObservation): Hit[] {
  const { narrowedTo, resource, problem } = watches.find(isNarrowed) ?? {};
  if (!narrowedTo || !resource || !problem) return [];
  return [
    {
      instance: 'kubernetes-partial',
      title: 'Partial fleet',
      narrowedTo,
      summary: say`Only namespace ${named(narrowedTo)} is shown: Rollcall may not list ${named(resource)} in all namespaces`,
      impact: 'Deployments in other namespaces are not seen, whatever their health.',
      evidence: [{ text: sentence(problem.detail), at: problem.sinceAt, atLabel: 'Since' }],
      nextSteps: [
        { text: say`If that is meant, say so with --namespace ${named(narrowedTo)}` },
        {
          text: say`To see the rest, grant get, list and watch on ${named(resource)} with a ClusterRoleBinding`,
          command: kubectlIn(context, null, 'auth', 'can-i', 'watch', resource, '--all-namespaces'),
        },
      ],
      affects: [],
      namespaces: [narrowedTo],
    },
  ];
}

function impactOf(needed: WatchStatus[], watches: WatchStatus[]): string {
  if (needed.length > 0) return 'What depends on it is shown as unknown. The workers may be fine.';
  return watches.some(({ kind }) => kind === 'legacyDeployments')
    ? 'TemporalWorkerDeployments, if there are any, are not shown. Health is still judged for the rest.'
    : 'Findings give fewer details. Health is still judged.';
}

/** A Role can grant what is watched in namespaces; the rest takes a ClusterRoleBinding. */
function grantSteps(context: string | null, watches: WatchStatus[]): Advice[] {
  return [false, true].flatMap((isWide): Advice[] => {
    const group = watches.filter(({ namespace }) => (namespace === null) === isWide);
    const [first] = group;
    if (!first) return [];
    const resources = listNames([...new Set(group.map(({ resource }) => resource))], 12);
    const places = list([...new Set(group.flatMap(({ namespace }) => namespace ?? []))]);
    const canNarrow = isWide && group.some(({ kind }) => kind !== 'clusterConnections');
    const narrow = canNarrow ? ', or watch only the namespaces you may read with --namespace' : '';
    const scope = isWide ? ['--all-namespaces'] : [];
    return [
      {
        text: say`Grant get, list and watch on ${resources} ${isWide ? 'with a ClusterRoleBinding' : `in ${places}`}${narrow}`,
        command: kubectlIn(context, first.namespace, 'auth', 'can-i', 'watch', first.resource, ...scope),
      },
    ];
  });
}

function kubernetesSteps({ context }: ClusterObservation, watches: WatchStatus[], kind: ProblemKind): Advice[] {
  if (kind === 'forbidden') return grantSteps(context, watches);
  const advice = kind === 'credentials' ? 'Sign in to the cluster again' : 'Check that the cluster is reachable';
  return [
    {
      text: `${advice}, or choose another with --kubeconfig and --context`,
      command: kubectlIn(context, null, 'version'),
    },
  ];
}

function failedWatches(observation: ClusterObservation, now: number): Hit[] {
  const failed = observation.watches.filter(
    (watch) => watch.problem && watch.coverage === 'failed' && isMissed(watch) && !isNarrowed(watch),
  );
  // A missing permission and an unreachable server are different problems, whatever else fails.
  return [true, false].flatMap((forbidden): Hit[] => {
    const watches = failed.filter(({ problem }) => (problem?.kind === 'forbidden') === forbidden);
    const problem = watches.flatMap((watch) => watch.problem ?? []).sort((a, b) => a.sinceAt - b.sinceAt)[0];
    if (!problem) return [];
    const needed = watches.filter(({ kind, inUse }) => inUse || !optionalWatches.includes(kind));
    const resources = [...new Set(watches.map(({ resource }) => resource))];
    const what =
      !forbidden && watches.some(({ kind }) => deploymentKinds.includes(kind))
        ? 'Kubernetes'
        : say`${listNames(resources)} in Kubernetes`;
    const summary = say`Cannot read ${what} at ${named(observation.server)}: ${trouble[problem.kind]}`;
    const impact = impactOf(needed, watches);
    const places = watches.flatMap(({ namespace }) => namespace ?? []);
    return [
      {
        instance: forbidden ? 'kubernetes-forbidden' : 'kubernetes',
        ...(needed.length > 0 && escalation(problem, now)),
        summary,
        impact,
        namespaces: places.length === watches.length ? [...new Set(places)].sort() : undefined,
        outline: { summary: summary.text, impact },
        evidence: [
          { text: sentence(problem.detail), at: problem.sinceAt, atLabel: 'Since' },
          lastGood(watches[0]?.lastGoodAt ?? null),
        ],
        nextSteps: kubernetesSteps(observation, watches, problem.kind),
      },
    ];
  });
}

export function kubernetesHits(observation: ClusterObservation, now: number): Hit[] {
  return [...partialFleet(observation), ...failedWatches(observation, now)];
}
