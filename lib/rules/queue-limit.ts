import type { Hit, Rule } from '../findings/rule';
import { say } from '../format/sentence';
import { sharedQueues } from '../scene/memory';
import { thresholds } from '../settings/thresholds';
import { routingStep } from './commands';
import { build, liveVersions } from './phrases';

/** Temporal's default. It counts names, whatever their task types. */
const QUEUE_LIMIT = 100;

function countNames(queues: { name: string }[]): number {
  return new Set(queues.map(({ name }) => name)).size;
}

export const taskQueueLimitNear: Rule = {
  id: 'TaskQueueLimitNear',
  group: 'Symptoms',
  title: 'Task queue limit near',
  severity: 'info',
  firesWhen: `A version has registered ${QUEUE_LIMIT * thresholds.versionLimitShare} task queues, and Temporal allows ${QUEUE_LIMIT} by default.`,
  meaning:
    "A queue stays on a version's list for good, so workers that each poll a queue of their own add one with every new pod. At the limit, Temporal refuses polls on any further queue.",
  mend: 'Roll out a new build, which starts with an empty list. To stop the growth, poll the queues of single pods without versioning.',
  needs: ['routing'],
  check: (scene) =>
    liveVersions(scene).flatMap((version): Hit[] => {
      const count = countNames(version.memory.queues);
      if (count < QUEUE_LIMIT * thresholds.versionLimitShare) return [];
      const ofPods = count - countNames(sharedQueues(version.memory));
      return [
        {
          version,
          summary: say`${build(version, true)} has registered ${String(count)} task queues, and Temporal's default limit is ${String(QUEUE_LIMIT)}`,
          impact: 'At the limit, its workers cannot poll a queue that it has not polled before.',
          evidence: [{ text: `Queues that belong to one pod each: ${ofPods} of ${count}.` }],
          nextSteps: routingStep(scene, 'List its queues', 'describe-version', '--build-id', version.buildId),
        },
      ];
    }),
};
