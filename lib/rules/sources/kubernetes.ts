import type { Hit } from '../../findings/rule';
import type { ClusterObservation, ProblemKind, WatchKind, WatchStatus } from '../../observation';
import { list } from '../../text';
import type { NextStep } from '../../views';
import { kubectlIn } from '../commands';
import { sentence } from '../phrases';
import { escalation, lastGood, trouble } from './trouble';

/** Verdicts go on without these, so their loss never becomes a warning. */
export const optionalWatches: WatchKind[] = ['controllers', 'events'];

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

export function kubernetesHits(observation: ClusterObservation, now: number): Hit[] {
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
