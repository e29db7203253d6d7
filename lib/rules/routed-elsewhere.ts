import type { Hit, Rule } from '../findings/rule';
import { listOf, named, say } from '../format/sentence';
import { list } from '../format/text';
import { listPollers, temporalStep } from './commands';
import { build } from './phrases';

export const taskQueueRoutedElsewhere: Rule = {
  id: 'TaskQueueRoutedElsewhere',
  group: 'Routing',
  title: 'Task queue routed elsewhere',
  severity: 'warning',
  held: true,
  firesWhen: 'Temporal gives the tasks of a queue of the current build, or a share of them, to another deployment.',
  meaning:
    'Of two deployments that poll one queue, the one that was promoted last gets its tasks, while both call their build current. The next promotion of the other takes the queue back. Silence on such a queue is no outage until a pinned task waits.',
  mend: 'Give each deployment its own queue. If the queue has moved on purpose, stop polling it here.',
  needs: ['routing', 'pollers'],
  check: (scene) => {
    const version = scene.current;
    const diversions = version?.diversions?.filter(({ name, type }) =>
      version.queues.some((queue) => queue.name === name && queue.type === type && queue.reading),
    );
    return [...new Set(diversions?.map(({ name }) => name))].flatMap((name): Hit[] => {
      const taken = diversions?.filter((each) => each.name === name) ?? [];
      const [first] = taken;
      const taker = first?.takers[0]?.version.deploymentName;
      if (!version || !first || !taker) return [];
      const isPartly = version.queues.filter((queue) => queue.name === name).length > taken.length;
      const types = isPartly ? ` for ${list(taken.map(({ type }) => type))} tasks` : '';
      const shares = first.takers.map(
        ({ version: to, share }) => say`${share}% to build ${named(to.buildId)} of ${named(to.deploymentName)}`,
      );
      return [
        {
          version,
          queue: name,
          variant: [taker, types, first.share > 0],
          summary: say`${named(name)} is ${first.share > 0 ? 'partly ' : ''}routed to ${named(taker)}${types}, not to ${build(version)}`,
          impact: `This build gets ${first.share > 0 ? `only ${first.share}%` : 'none'} of the queue's new work. Workflows that are pinned to it still need its workers.`,
          evidence: [
            { text: say`Temporal routes ${listOf(shares)}.`, at: first.reading.routing?.changedAt, atLabel: 'Since' },
          ],
          nextSteps: [
            {
              text: say`Give each deployment its own queue. If ${named(name)} has moved on purpose, stop polling it here, or the next promotion takes it back`,
            },
            ...temporalStep(scene, 'See the other deployment', 'worker', 'deployment', 'describe', '--name', taker),
            ...listPollers(scene, first),
          ],
        },
      ];
    });
  },
};
