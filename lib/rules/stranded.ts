import type { Advice, Clue, Hit, Rule } from '../findings/rule';
import { named, say } from '../format/sentence';
import { plural } from '../format/text';
import { runUrl, searchUrl } from '../links/temporal-ui';
import type { QueueReading, StrandedReading } from '../observation';
import { temporalName } from '../observation/ref';
import { fresh } from '../scene/freshness';
import { pinnedRetiredBuilds, strandedReading } from '../scene/leftovers';
import { isOfVersion, judgePoller } from '../scene/pollers';
import { freshReading } from '../scene/readings';
import type { Scene, Version } from '../scene/scene';
import { strandedRuns } from '../work/queries';
import { linkStep, temporalStep } from './commands';
import { canTakeWork, repin } from './remedies';

/** The workflow queue of one of the runs. Null unless fresh. */
function queueOf(scene: Scene, { example }: StrandedReading): QueueReading | null {
  return example && freshReading(scene, { name: example.taskQueue, type: 'workflow' });
}

function isPolled(scene: Scene, buildId: string, version: Version | undefined, queue: QueueReading): boolean {
  return queue.pollers
    .filter((poller) => isOfVersion(poller, scene.ref, buildId))
    .some((poller) => judgePoller(poller, version?.podMemories ?? [], queue.readAt, scene).state === 'live');
}

/** The backlog also holds the tasks of gates and of closed runs, so it counts only where runs were left undescribed. */
function waitClue({ temporal, now }: Scene, { buildId, count, described, waiting }: StrandedReading): Clue | null {
  if (waiting) {
    const { run, queue, sinceAt } = waiting;
    const task = queue.type === 'workflow' ? 'A workflow task' : 'An activity';
    return {
      text: say`${task} of ${named(run.workflowId)} waits on ${named(queue.name)}.`,
      at: sinceAt,
      atLabel: 'Since',
    };
  }
  const reading = temporal?.backlogs.find((each) => each.buildId === buildId);
  const backlog = temporal && count > described ? fresh(reading, temporal.routingIntervalMs, now) : null;
  const tasks = backlog?.queues.reduce((sum, queue) => sum + queue.backlog.count, 0) ?? 0;
  return tasks > 0
    ? { text: `Its backlog holds ${plural(tasks, 'task')}.`, at: backlog?.readAt, atLabel: 'Last read' }
    : null;
}

function waysOut(scene: Scene, { buildId, example }: StrandedReading, version: Version | undefined): Advice[] {
  const { current, site } = scene;
  const query = strandedRuns({ deployment: temporalName(scene.ref), buildId });
  const pollsIt = current?.memory.queues.some(({ name }) => name === example?.taskQueue);
  const image = version?.memory.image ? say`, with image ${named(version.memory.image)}` : '';
  return [
    ...temporalStep(scene, 'List them', 'workflow', 'list', '--query', query),
    ...(current && pollsIt && canTakeWork(current) ? repin(scene, query, current, 'Move them') : []),
    {
      text: say`To let them finish on ${named(buildId)}, run a worker of that build outside the controller${image}. The controller keeps its own at zero. Terminate the runs that nobody needs`,
    },
    ...linkStep('Open one in Temporal', example && runUrl(site, example)),
    ...linkStep('Open them all in Temporal', searchUrl(site, query)),
  ];
}

function strandedHit(scene: Scene, buildId: string): Hit[] {
  const reading = strandedReading(scene, buildId);
  const queue = reading && queueOf(scene, reading);
  const version = scene.versions.find((each) => each.buildId === buildId);
  if (!reading?.count || !queue || isPolled(scene, buildId, version, queue)) return [];
  const waits = waitClue(scene, reading);
  const mayServe = Boolean(version?.workload?.ready) || version?.scalers.some(({ wakes }) => wakes);
  if (mayServe && !waits) return [];
  const { count, described } = reading;
  const unseen = count > described ? ` Rollcall checks ${described} of them at a time.` : '';
  return [
    {
      // Only a build that we know has a page.
      ...(version ? { version } : { instance: buildId }),
      severity: waits ? 'critical' : 'warning',
      tasksWait: waits !== null,
      summary: say`${plural(count, 'workflow')} ${count === 1 ? 'is' : 'are'} pinned to ${version?.phase ?? 'pruned'} build ${named(buildId)}, which has no workers`,
      impact: waits
        ? 'Tasks wait for this build, and no other may take them.'
        : `No task was seen to wait yet, but a run stops for good at its next signal or timer.${unseen}`,
      evidence: [
        ...(waits ? [waits] : []),
        { text: say`No worker of this build polls ${named(queue.name)}.`, at: queue.readAt, atLabel: 'Last read' },
      ],
      nextSteps: waysOut(scene, reading, version),
    },
  ];
}

export const workflowsStranded: Rule = {
  id: 'WorkflowsStranded',
  group: 'Routing',
  title: 'Workflows stranded',
  severity: 'critical',
  severityNote: 'warning; critical once their tasks wait',
  held: true,
  firesWhen: 'Running workflows other than gates are pinned to a deprecated or pruned build that has no workers.',
  meaning:
    'An override can pin a run to a build that never served or has already drained, and a reset can reopen one. The controller does not wait for such runs before it scales the build to zero and deletes it.',
  mend: 'Move the runs to the current build if it can replay them, run a worker of their own build, or terminate them.',
  needs: ['resource', 'routing'],
  check: (scene) => pinnedRetiredBuilds(scene).flatMap((buildId) => strandedHit(scene, buildId)),
  canDisprove: (scene) =>
    Array.isArray(scene.temporal?.leftovers?.pinnedBuilds) &&
    pinnedRetiredBuilds(scene).every((buildId) => {
      const reading = strandedReading(scene, buildId);
      return reading !== null && (reading.count === 0 || queueOf(scene, reading) !== null);
    }),
};
