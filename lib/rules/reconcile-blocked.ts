import type { Clue, Hit, Rule } from '../findings/rule';
import { sentence } from '../format/text';
import { type Condition, conditionOf, connectionKindOf, whyOf } from '../observation';
import { isControllerDown } from '../scene/controller';
import type { Scene } from '../scene/scene';
import { controllerLogs, describeResource } from './commands';
import { conditionClue } from './phrases';

/** The controller's error reasons, in plain words. Those of the connection hit every deployment on it. */
const blockers = new Map<string, { words: string | ((connectionKind: string) => string); ofConnection?: true }>([
  ['ConnectionNotFound', { words: (kind) => `its ${kind} does not exist`, ofConnection: true }],
  ['TemporalConnectionNotFound', { words: 'its TemporalConnection does not exist', ofConnection: true }],
  ['AuthSecretInvalid', { words: (kind) => `the ${kind}'s Secret is missing or invalid`, ofConnection: true }],
  ['TemporalClientCreationFailed', { words: 'it cannot connect to Temporal', ofConnection: true }],
  ['TemporalStateFetchFailed', { words: 'it cannot read the deployment from Temporal', ofConnection: true }],
  ['ClusterConnectionUnsupported', { words: 'a namespace-scoped controller cannot use a ClusterConnection' }],
  ['PlanGenerationFailed', { words: 'it cannot work out its next step' }],
  ['PlanExecutionFailed', { words: 'its next step fails' }],
  ['InvalidSpec', { words: 'the spec is invalid' }],
]);

function blockingCondition(conditions: Condition[]): Condition | undefined {
  const find = (type: string): Condition | undefined => conditionOf(conditions, type);
  // Controller 1.3 has no Ready, and reports only on its connection.
  const ready = find('Ready') ?? find('TemporalConnectionHealthy');
  // Reconciling is also True all through a rollout, but then so is Progressing.
  const retries = find('Reconciling')?.status === true && find('Progressing')?.status === false;
  if (ready?.status === false && (blockers.has(ready.reason ?? '') || retries)) return ready;
  return find('Stalled')?.status ? find('Stalled') : undefined;
}

/** What the kstatus conditions of 1.13 add. */
function outlook(conditions: Condition[]): Clue[] {
  if (conditionOf(conditions, 'Stalled')?.status) return [{ text: 'It is Stalled: waiting will not mend it.' }];
  return conditionOf(conditions, 'Reconciling')?.status ? [{ text: 'It is Reconciling: it keeps trying.' }] : [];
}

function consequences(scene: Scene): Pick<Hit, 'impact' | 'nextSteps'> {
  return {
    impact: 'Rollouts and sunsets wait, and the versions in its status are stale. Running workers are unaffected.',
    nextSteps: [describeResource(scene), ...controllerLogs(scene)],
  };
}

export const reconcileBlocked: Rule = {
  id: 'ReconcileBlocked',
  group: 'Rollout',
  title: 'Controller blocked',
  aliases: [...blockers.keys()],
  severity: 'warning',
  held: true,
  firesWhen: 'The controller reports an error reason, or has not observed the latest spec.',
  meaning: 'Running workers are unaffected, but rollouts and sunsets wait, and the versions in the status are stale.',
  mend: "Mend what the controller's message names.",
  explains: ['RolloutStalled', 'RoutingDisagrees', 'SunsetOverdue', 'VersionNotRegistered'],
  needs: ['resource'],
  check: (scene): Hit[] => {
    const { resource } = scene;
    if (!resource || resource.deletingAt) return [];
    const failure = blockingCondition(resource.conditions);
    if (failure) {
      const blocker = blockers.get(failure.reason ?? '');
      const connection = scene.site?.address ?? `${scene.ref.namespace}/${resource.connectionName}`;
      const known =
        typeof blocker?.words === 'function' ? blocker.words(connectionKindOf(resource).name) : blocker?.words;
      const why = known ?? whyOf({ ...failure, message: null });
      const words = `The controller is blocked: ${why}`;
      return [
        {
          ...consequences(scene),
          summary: failure.message ? `${sentence(words)} “${failure.message}”` : words,
          sharedCause: blocker?.ofConnection && `${failure.reason}:${connection}`,
          // Its time is that of the last flip, which during a rollout is not when the error began.
          evidence: [
            conditionClue(`The ${scene.kind}`, { ...failure, message: null, changedAt: null }),
            ...outlook(resource.conditions),
          ],
        },
      ];
    }
    if (resource.observedGeneration === null || resource.observedGeneration >= resource.generation) return [];
    const down = isControllerDown(scene);
    return [
      {
        ...consequences(scene),
        summary: `The controller has not acted on the latest spec${down ? ': it has no ready pod' : ''}`,
        controllerDown: down,
        evidence: [
          { text: `The spec is at generation ${resource.generation}, the status at ${resource.observedGeneration}.` },
        ],
      },
    ];
  },
};
