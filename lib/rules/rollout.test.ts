import { MINUTE, SECOND } from '../format/time';
import { bothTypes, condition } from '../testing/objects';
import { testRules } from '../testing/rule-table';
import { withCandidate } from '../testing/stories';
import { settled, World } from '../testing/world';

const abandon = (world) => world.deploy('v1');
const manual = (world = withCandidate()) => {
  world.resource.strategy = 'Manual';
  return world;
};
const gateEnds =
  (status, failure = null) =>
  (world) =>
    world.build('v2').gate({ status, failure });
const gateWaits = (kind, failure) => (world) =>
  world.build('v2').gate({ failure, obstacle: { kind, attempts: 5, sinceAt: world.now } });
const heldBy = (managerIdentity) => (world) => Object.assign(world.temporal.routing, { managerIdentity });
const blocked =
  (...conditions) =>
  (world) =>
    Object.assign(world, { statusFrozen: true }).resource.conditions.splice(0, 2, ...conditions);
const withImage = (image) => (world) => Object.assign(world.build('v1').workload.containers[0], { image });
const activityOnly = () => withCandidate({ queues: [{ name: 'orders', type: 'activity' }] });
const twoQueues = (settings) => settled({ queues: bothTypes('orders', 'refunds') }, new World(settings));

testRules('Rollout', {
  GateFailed: {
    mend: abandon,
    fires: {
      'Failed, at once': {
        from: withCandidate,
        when: gateEnds('Failed', 'no stock'),
        runMs: 5 * SECOND,
        is: { severity: 'warning', buildId: 'v2', taskQueue: 'orders' },
        says: [
          'gate Smoke failed: “no stock”',
          'will not retry. v1 still serves',
          /cannot be undone\ntemporal workflow delete --workflow-id test-shop\/orders:v2-orders --run-id run-\d+ /,
          /https:\/\/temporal.example\/namespaces\/default\/workflows\/test-shop%2Forders%3Av2-orders\/run-\d+\/history/,
        ],
        mend: (world) => [world.temporal.gates.clear(), world.build('v2').gate()],
      },
      Canceled: {
        from: withCandidate,
        when: gateEnds('Canceled'),
        is: { severity: 'warning' },
        says: ['was canceled'],
      },
      Terminated: {
        from: withCandidate,
        when: gateEnds('Terminated'),
        is: { severity: 'warning' },
        says: ['was terminated'],
      },
      'TimedOut, while the current version is down too': {
        from: withCandidate,
        when: (world) => [gateEnds('TimedOut')(world), world.build('v1').crashLoop()],
        is: { severity: 'warning' },
        says: ['timed out', 'v1 stays current, and lacks pollers'],
      },
      'with no current version': {
        from: () => new World(),
        when: (world) => world.deploy('v1').start().gate({ status: 'Failed' }),
        is: { severity: 'critical' },
        says: ['only unversioned workers can serve'],
        mend: (world) => world.deploy('v2'),
      },
    },
    quiet: {
      Completed: { from: withCandidate, when: gateEnds('Completed') },
      'Running with a failure': { from: withCandidate, when: gateWaits('activity', 'no stock') },
    },
  },

  GateStuck: {
    mend: gateEnds('Completed'),
    fires: {
      'its workflow task fails': {
        from: withCandidate,
        when: gateWaits('workflow-task', 'no such function Smoke'),
        notBeforeMs: 55 * SECOND,
        runMs: 70 * SECOND,
        is: { severity: 'warning', buildId: 'v2' },
        says: ['workflow task keeps failing: “no such function Smoke”', '5 attempts', 'times out:'],
      },
      'an activity fails': {
        from: withCandidate,
        when: gateWaits('activity', 'no stock'),
        is: { severity: 'warning' },
        says: ['an activity keeps failing'],
      },
      'nobody takes its task, after the grace': {
        from: withCandidate,
        when: (world) => [gateWaits('unclaimed', null)(world), world.build('v2').set({ frozen: true })],
        notBeforeMs: 2 * MINUTE,
        is: { severity: 'warning', explainedBy: ['ReadyButNotPolling'] },
        says: ['no worker takes its task'],
      },
    },
    quiet: {
      'it is merely long': { from: withCandidate, when: gateEnds('Running') },
      'a retry succeeds within the hold time': {
        from: withCandidate,
        when: (world) => [gateWaits('activity', 'busy')(world), gateEnds('Completed')(world.run(50 * SECOND))],
      },
    },
  },

  GateNeverStarts: {
    mend: (world) => Object.assign(world.resource, { gateWorkflowType: null }),
    fires: {
      'an activity-only worker': {
        from: activityOnly,
        when: (world) => Object.assign(world.resource, { gateWorkflowType: 'Smoke' }),
        notBeforeMs: 2 * MINUTE,
        is: { severity: 'warning', buildId: 'v2' },
        says: ['polls no workflow queue', 'wait for ever'],
      },
    },
    quiet: {
      'no gate': { from: activityOnly, when: () => {} },
      'a workflow queue': {
        from: withCandidate,
        when: (world) => Object.assign(world.resource, { gateWorkflowType: 'Smoke' }),
      },
      'not registered': {
        when: (world) => [world.deploy('v2'), Object.assign(world.resource, { gateWorkflowType: 'Smoke' })],
      },
    },
  },

  RolloutStalled: {
    mend: (world) => world.temporal.promote('v2'),
    fires: {
      'a ramp step': {
        from: withCandidate,
        when: (world) => world.temporal.ramp('v2', 10),
        notBeforeMs: 95 * SECOND,
        runMs: 110 * SECOND,
        is: { severity: 'warning', buildId: 'v2' },
        says: ['The ramp of v2 to 50% is overdue', 'It was due:', 'stays at 10%'],
      },
      'the promotion, with the controller down': {
        from: withCandidate,
        when: (world) => [world.temporal.ramp('v2', 50), Object.assign(world.controllers[0], { ready: 0 })],
        is: { severity: 'warning' },
        says: ['The promotion of v2 is overdue: the controller has no ready pod', '-n system logs'],
      },
      'the first step, with the routing held by another': {
        from: withCandidate,
        when: heldBy('alice@laptop'),
        is: { severity: 'warning', explainedBy: ['RoutingLocked'] },
        says: ['to 10% is overdue'],
      },
      'its Deployment never becomes Available': {
        from: withCandidate,
        when: (world) => world.build('v2').scale(2),
        notBeforeMs: 2 * MINUTE,
        is: { severity: 'warning', explainedBy: ['PodsCannotStart'] },
        says: ['not Available', '1 of 2 pods ready'],
      },
    },
    quiet: {
      Manual: { from: manual, when: () => {} },
      'a long pause': {
        from: withCandidate,
        when: (world) => [
          world.temporal.ramp('v2', 10),
          Object.assign(world.resource.steps[0], { pauseMs: 5 * MINUTE }),
        ],
      },
      'a running gate': { from: withCandidate, when: gateEnds('Running') },
      'a failed gate': { from: withCandidate, when: gateEnds('Failed') },
    },
  },

  RoutingLocked: {
    mend: heldBy(null),
    fires: {
      'a person, at rest': {
        when: heldBy('alice@laptop'),
        notBeforeMs: 55 * SECOND,
        is: { severity: 'info' },
        says: [
          'held by alice@laptop',
          'temporal worker deployment manager-identity unset --deployment-name shop/orders',
        ],
      },
      'an earlier install, with a rollout waiting': {
        from: withCandidate,
        when: heldBy('twc/system/u0'),
        is: { severity: 'warning' },
        says: ['an earlier install', 'v2 cannot be rolled out'],
      },
      'a controller that we cannot see says so': {
        when: (world) => {
          world.controllers = [];
          heldBy('other/system')(world);
          blocked(
            condition(
              'Ready',
              false,
              'PlanExecutionFailed',
              "ManagerIdentity 'other/system' is set and does not match",
            ),
          )(world);
        },
        is: { severity: 'info' },
        says: ['held by other/system'],
      },
    },
    quiet: {
      'the older form of its own identity': { when: heldBy('twc/system') },
      'nobody holds it': { when: heldBy(null) },
      'we may not read its namespace': {
        when: (world) => [heldBy('twc/system/u0')(world), Object.assign(world.controllers[0], { namespaceUid: null })],
      },
    },
  },

  TaskQueueDropped: {
    mend: (world) => world.build('v2').set({ queues: bothTypes('orders', 'refunds') }),
    fires: {
      'a whole queue': {
        from: twoQueues,
        when: (world) => world.deploy('v2').start(),
        notBeforeMs: 170 * SECOND,
        is: { severity: 'warning', buildId: 'v2', taskQueue: 'refunds' },
        says: ['does not poll refunds, which current build v1 does', 'may refuse the promotion'],
      },
      'one task type': {
        from: activityOnly,
        when: () => {},
        is: { severity: 'warning' },
        says: ['does not poll orders for workflow tasks'],
      },
    },
    quiet: {
      'an added queue': { when: (world) => world.deploy('v2', { queues: bothTypes('orders', 'refunds') }).start() },
      'an ignored queue': {
        from: () => twoQueues({ ignoreTaskQueues: ['ref*'] }),
        when: (world) => world.deploy('v2').start(),
      },
    },
  },

  RoutingDisagrees: {
    mend: (world) => Object.assign(world, { statusFrozen: false }),
    fires: {
      'the status is frozen': {
        from: manual,
        when: (world) => Object.assign(world, { statusFrozen: true }).temporal.promote('v2'),
        notBeforeMs: 55 * SECOND,
        is: { severity: 'warning' },
        says: ['Temporal has v2 current, but the status says v1 current'],
      },
      'a build that is not the target ramps': {
        from: manual,
        when: (world) => [world.temporal.ramp('v2', 30), abandon(world)],
        is: { severity: 'warning' },
        says: [
          'v2 gets 30% of new workflows, but the target is v1',
          'Temporal: v1 current, v2 ramping at 30%',
          "The spec's build is v1",
        ],
        mend: (world) => world.temporal.ramp(null),
      },
      'a change is still propagating': {
        when: (world) => Object.assign(world.temporal.routing, { propagating: true }),
        is: { severity: 'info', title: 'Routing change marked in progress' },
        says: [
          'routingConfigUpdateState still says that a routing change is in progress',
          'Every task queue has heard',
        ],
        mend: (world) => Object.assign(world.temporal.routing, { propagating: false }),
      },
      'a queue has not heard of the promotion': {
        from: manual,
        when: ({ temporal }) => {
          temporal.promote('v2');
          temporal.routing.propagating = true;
          temporal.leftovers.rerouted.set('orders', { current: { deploymentName: 'shop/orders', buildId: 'v1' } });
        },
        is: { severity: 'warning', title: 'Routing disagrees' },
        says: ['orders is still routed to v1, though Temporal has v2 current'],
        mend: ({ temporal }) => {
          temporal.routing.propagating = false;
          temporal.leftovers.rerouted.clear();
        },
      },
      'a queue of the current build goes to unversioned workers, and no change is in progress': {
        when: ({ temporal }) => temporal.leftovers.rerouted.set('orders', { current: null }),
        notBeforeMs: 55 * SECOND,
        is: { severity: 'warning' },
        says: ['orders is still routed to unversioned workers, though Temporal has v1 current'],
        mend: ({ temporal }) => temporal.leftovers.rerouted.clear(),
      },
    },
    quiet: {
      'the status is half a minute late': {
        from: manual,
        when: (world) => {
          Object.assign(world, { statusFrozen: true }).temporal.promote('v2');
          world.run(30 * SECOND).statusFrozen = false;
        },
      },
    },
  },

  ReconcileBlocked: {
    mend: (world) => Object.assign(world, { statusFrozen: false }),
    fires: {
      'an error reason': {
        when: blocked(condition('Ready', false, 'AuthSecretInvalid', 'no key tls.crt')),
        notBeforeMs: 55 * SECOND,
        is: { severity: 'warning' },
        says: ['Secret is missing or invalid. “no key tls.crt”', 'stale'],
      },
      'Stalled, for a reason that we do not know': {
        when: blocked(condition('Stalled', true, 'SomethingNew')),
        is: { severity: 'warning' },
        says: ['blocked: SomethingNew'],
      },
      'a spec that it has not observed': {
        when: (world) => Object.assign(world, { statusFrozen: true }).resource.generation++,
        is: { severity: 'warning' },
        says: ['has not acted on the latest spec', 'generation 3, the status at 2'],
      },
    },
    quiet: { 'Ready is False while a rollout waits': { from: manual, when: () => {} } },
  },

  MutableImageTag: {
    mend: (world) => [withImage('shop/orders:1')(world), world.build('v1').scale(1)],
    fires: {
      latest: {
        when: withImage('shop/orders:latest'),
        notBeforeMs: 55 * SECOND,
        is: { severity: 'info', buildId: 'v1' },
        says: ['no fixed tag', 'A push makes no new version'],
      },
      'no tag, from a registry with a port': {
        when: withImage('registry:5000/orders'),
        is: { severity: 'info' },
        says: ['no fixed tag'],
      },
      'two digests': {
        when: (world) => {
          const v1 = world.build('v1').scale(2).start();
          for (const [index, pod] of v1.pods.entries())
            v1.container('worker', pod).imageId = `orders@sha256:${`${index}`.repeat(64)}`;
        },
        is: { severity: 'info' },
        says: ['2 different images'],
      },
    },
    quiet: {
      'latest, pinned by digest': { when: withImage('shop/orders:latest@sha256:0123') },
      'a pending version': {
        from: manual,
        when: (world) => Object.assign(world.build('v2').workload.containers[0], { image: 'orders' }),
      },
    },
  },
});
