import { HOUR, MINUTE, SECOND } from '../format/time';
import { testRules } from '../testing/rule-table';
import { withDrained, withDraining } from '../testing/stories';

const oldRecords = (count) => (world) => {
  const [v1] = world.temporal.routing.versions;
  for (let n = 0; n < count; n++) {
    world.temporal.routing.versions.push({
      ...v1,
      buildId: `old-${n}`,
      status: 'drained',
      createdAt: v1.createdAt - HOUR + n,
    });
  }
};
const undeletable = (count) => (world) => {
  world.statusFrozen = true;
  world.resource.deprecated = Array.from({ length: count }, (_, n) => ({
    ...world.resource.current,
    buildId: `old-${n}`,
    status: 'Inactive',
  }));
};
const atZeroFor = (ms) => (world) => {
  world.resource.deleteDelayMs = 2 * HOUR;
  world.skip(HOUR).build('v1').scale(0);
  world.skip(ms);
};

testRules('Sunset', {
  DrainingLong: {
    mend: (world) => world.temporal.drain('v1'),
    fires: {
      'for a day': {
        from: withDraining,
        when: (world) => world.skip(24 * HOUR - 5 * MINUTE),
        notBeforeMs: MINUTE,
        is: { severity: 'info', buildId: 'v1' },
        says: [
          'held by 3 pinned workflows',
          'The oldest is order-1. Its activity charge keeps failing, at attempt 40: “card expired”',
          'By type: 3 order.',
          'workflow update-options --query',
          'workflows?query=TemporalWorkerDeploymentVersion%3D%27shop%2Forders%3Av1%27',
        ],
      },
    },
    quiet: { 'drained for a day': { from: withDrained, when: (world) => world.skip(25 * HOUR) } },
  },

  SunsetOverdue: {
    mend: (world) => world.build('v1').deleteDeployment(),
    fires: {
      'the scale-down': {
        from: withDrained,
        when: (world) => world.skip(HOUR + 13 * MINUTE),
        notBeforeMs: 110 * SECOND,
        is: { severity: 'warning', buildId: 'v1' },
        says: ['The scale-down of drained build v1 is overdue', 'not acting on it'],
      },
      'the scale-down, undone by its autoscaler': {
        from: withDrained,
        when: (world) => [world.build('v1').autoscale({ min: 1 }), world.skip(2 * HOUR)],
        is: { severity: 'warning', explainedBy: ['ReplicaOwnersConflict'] },
        says: ['Its autoscaler scales it back up'],
      },
      'the deletion, under controller 1.12': {
        from: withDrained,
        when: atZeroFor(2 * HOUR + 13 * MINUTE),
        notBeforeMs: 110 * SECOND,
        is: { severity: 'warning' },
        says: ['The deletion of', 'first deletes the version in Temporal'],
      },
      'the deletion, under controller 1.9': {
        from: withDrained,
        when: (world) => [Object.assign(world.controllers[0], { version: '1.9.0' }), atZeroFor(3 * HOUR)(world)],
        is: { severity: 'warning' },
        says: ['not acting on it'],
      },
    },
    quiet: {
      'past the delete delay alone: the two add': { from: withDrained, when: atZeroFor(1.5 * HOUR) },
      'still draining': { from: withDraining, when: (world) => world.skip(30 * HOUR) },
    },
  },

  VersionLimitNear: {
    mend: (world) => world.temporal.deleteVersion('old-0'),
    fires: {
      "80 of Temporal's 100": {
        when: oldRecords(79),
        runMs: 15 * SECOND,
        is: { severity: 'warning' },
        says: [
          '80 of at most 100',
          'silently fail to appear',
          '79 records with no Deployment: old-0,',
          '--identity twc/system/u1 --build-id old-0',
        ],
      },
      "60 of the controller's 75": {
        when: undeletable(60),
        runMs: 15 * SECOND,
        is: { severity: 'warning' },
        says: ['60 old versions cannot be deleted yet, and the limit is 75'],
        mend: (world) => Object.assign(world.resource.deprecated[0], { eligibleForDeletion: true }),
      },
    },
    quiet: {
      '79 records': { when: oldRecords(78), runMs: 15 * SECOND },
      '59 undeletable': { when: undeletable(59), runMs: 15 * SECOND },
    },
  },

  DeletionStuck: {
    mend: (world) => Object.assign(world, { deleted: true }),
    fires: {
      'for ten minutes': {
        when: (world) => {
          world.resource.deletingAt = world.now;
          world.temporal.promote(null);
          world.temporal.drain('v1');
          world.run().skip(8 * MINUTE);
        },
        notBeforeMs: 110 * SECOND,
        is: { severity: 'warning' },
        says: [
          'held by temporal.io/delete-protection',
          '1 poller: 1@orders-v1-1',
          'scale deployment orders-v1 --replicas=0',
        ],
      },
    },
    quiet: { 'for less': { when: (world) => Object.assign(world.resource, { deletingAt: world.now }) } },
  },
});
