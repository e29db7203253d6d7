import type { Advice, Hit, Rule } from '../findings/rule';
import { listOf, named, say } from '../format/sentence';
import { plural } from '../format/text';
import { runUrl } from '../links/temporal-ui';
import type { GateRun } from '../observation';
import { gateOutcome, hasFailed, isFreshRun } from '../scene/gates';
import type { Scene } from '../scene/scene';
import { progressOf } from '../scene/schedule';
import { thresholds } from '../settings/thresholds';
import { describeResource, linkStep, temporalStep } from './commands';
import { stillServes } from './phrases';

function gateName({ resource }: Scene, run: GateRun): string {
  return `gate ${run.workflowType ?? resource?.gateWorkflowType ?? 'workflow'}`;
}

function runFlags({ workflowId, runId }: GateRun): string[] {
  return ['--workflow-id', workflowId, ...(runId ? ['--run-id', runId] : [])];
}

function inspectRun(scene: Scene, run: GateRun): Advice[] {
  return [
    ...linkStep('Open the run in Temporal', runUrl(scene.site, run)),
    ...temporalStep(scene, 'Show its history', 'workflow', 'show', ...runFlags(run)),
  ];
}

const gateFailed: Rule = {
  id: 'GateFailed',
  group: 'Rollout',
  title: 'Gate failed',
  aliases: ['GateWorkflowFailed'],
  severity: 'warning',
  severityNote: 'warning; critical with no current version',
  firesWhen:
    "A gate run of the target is Failed, Canceled, Terminated or TimedOut. Once the build is replaced, the run stays in that version's history only.",
  meaning:
    'The controller neither retries nor rolls back: it waits, saying only WaitingForPromotion. The current version goes on serving.',
  mend: 'Ship a new build. To run the gate again on this one, delete the failed workflow.',
  needs: ['resource'],
  check: (scene) => {
    const progress = progressOf(scene);
    if (progress?.gate !== 'failed') return [];
    const { version } = progress;
    return version.gates.filter(hasFailed).map((run) => ({
      version,
      queue: run.taskQueue,
      variant: [gateName(scene, run), run.status, run.failure],
      severity: scene.current ? 'warning' : 'critical',
      summary: say`${named(version.buildId)} will not be promoted: ${gateName(scene, run)} ${gateOutcome[run.status]}${run.failure ? `: “${run.failure}”` : ''}`,
      impact: say`The controller will not retry. ${stillServes(scene)}`,
      evidence: [
        { text: say`${named(run.workflowId)} ${gateOutcome[run.status]}.`, at: run.closedAt, atLabel: 'Closed' },
      ],
      nextSteps: [
        ...inspectRun(scene, run),
        ...temporalStep(
          scene,
          'Ship a new build, or delete the run so that the gate runs again. If it then passes, the rollout goes on. Deleting the run cannot be undone',
          ...['workflow', 'delete', ...runFlags(run)],
        ),
      ],
    }));
  },
};

const obstacles = {
  'workflow-task': 'its workflow task keeps failing',
  activity: 'an activity keeps failing',
  unclaimed: 'no worker takes its task',
};

const gateStuck: Rule = {
  id: 'GateStuck',
  group: 'Rollout',
  title: 'Gate stuck',
  severity: 'warning',
  held: true,
  firesWhen: 'A gate is Running, but its workflow task or an activity keeps failing, or nobody takes its task.',
  meaning:
    'A workflow type that the worker does not have, or a plain exception, does not fail the gate: it retries until its one-hour timeout.',
  mend: 'Register the gate workflow in the worker, or mend what it throws, and ship a new build.',
  needs: ['gates'],
  check: (scene) => {
    const version = scene.candidate;
    if (!version) return [];
    return version.gates.flatMap((run): Hit[] => {
      const { obstacle } = run;
      if (!obstacle || run.status !== 'Running' || !isFreshRun(scene, run)) return [];
      const isUnclaimed = obstacle.kind === 'unclaimed';
      if (isUnclaimed && (version.inGrace || scene.now - (obstacle.sinceAt ?? 0) < thresholds.gateUnclaimedMs))
        return [];
      return [
        {
          version,
          queue: run.taskQueue,
          variant: [gateName(scene, run), obstacle.kind, run.failure],
          summary: say`The ${gateName(scene, run)} of ${named(version.buildId)} is stuck: ${obstacles[obstacle.kind]}${run.failure ? `: “${run.failure}”` : ''}`,
          impact: say`The rollout waits until the gate times out, and then for a new build. ${stillServes(scene)}`,
          evidence: [
            isUnclaimed
              ? { text: say`Its task waits on ${named(run.taskQueue)}.`, atLabel: 'Since', at: obstacle.sinceAt }
              : {
                  text: `${plural(obstacle.attempts, 'attempt')} so far.`,
                  atLabel: 'The gate started',
                  at: run.startedAt,
                },
            ...(run.timesOutAt ? [{ text: 'The gate times out:', at: run.timesOutAt }] : []),
          ],
          nextSteps: inspectRun(scene, run),
        },
      ];
    });
  },
};

const gateNeverStarts: Rule = {
  id: 'GateNeverStarts',
  group: 'Rollout',
  title: 'Gate never starts',
  severity: 'warning',
  held: true,
  firesWhen: 'A gate is set, and the registered target polls no workflow queue.',
  meaning: 'The controller starts one gate per workflow queue. With none, it waits for ever and does not say why.',
  mend: 'Remove the gate from this worker, or give the worker a workflow.',
  needs: ['routing', 'pollers'],
  check: (scene) => {
    const progress = progressOf(scene);
    if (progress?.gate !== 'waiting' || progress.version.inGrace) return [];
    const { version } = progress;
    const { queues, registeredAt } = version.memory;
    if (queues.length === 0 || queues.some(({ type }) => type === 'workflow')) return [];
    return [
      {
        version,
        summary: say`Gate ${scene.resource?.gateWorkflowType ?? 'workflow'} can never start: ${named(version.buildId)} polls no workflow queue`,
        impact: say`The rollout will wait for ever. ${stillServes(scene)}`,
        evidence: [
          {
            text: say`It polls only ${listOf(queues.map(({ name, type }) => say`${named(name)} (${type})`))}.`,
            at: registeredAt,
            atLabel: 'It registered',
          },
        ],
        nextSteps: [{ text: 'Remove spec.rollout.gate, or give the worker a workflow' }, describeResource(scene)],
      },
    ];
  },
};

export const gateRules: Rule[] = [gateFailed, gateStuck, gateNeverStarts];
