import { MINUTE, SECOND } from '../format/time';
import { bothTypes, condition, newContainer } from '../testing/objects';
import { disrupt, evict, failProbe, loseNode } from '../testing/pods';
import { testRules } from '../testing/rule-table';
import { cutActivity } from '../testing/sleep';
import { asleep, withDrained, withDraining } from '../testing/stories';
import { settled } from '../testing/world';

const replacePods = (world) => {
  for (const build of world.builds.values()) {
    build
      .set({ frozen: false, pollsAs: undefined, queues: bothTypes('orders', 'refunds') })
      .scale(0)
      .scale(1)
      .start();
  }
};
const withInit = (build) => {
  const container = { ...newContainer('migrate', 'shop/migrate:1'), init: true };
  build.pod.containers.unshift(container);
  return container;
};
const unversioned = { deploymentName: null, buildId: null };

const liveness = 'Liveness probe failed: HTTP probe failed with statuscode: 500';
const pressure = 'The node was low on resource: ephemeral-storage.';
const evictTimes = (times) => (world) => {
  for (let n = 0; n < times; n++) {
    evict(world, world.build('v1'), pressure);
    world.build('v1').start();
    world.run(30 * SECOND);
  }
};

testRules('Causes', {
  ProbeFailing: {
    mend: replacePods,
    fires: {
      'a liveness probe kills the worker, which exits with 0': {
        when: (world) => failProbe(world, world.build('v1'), liveness).exit(0, 'Completed').start(),
        runMs: 5 * SECOND,
        is: { severity: 'warning' },
        says: ['restarted by the liveness probe of container worker: HTTP probe failed with statuscode: 500'],
      },
      'a startup probe kills it into a back-off': {
        when: (world) => failProbe(world, world.build('v1'), 'Startup probe failed: refused').crashLoop(137),
        is: { severity: 'critical' },
        says: ['startup probe of container worker: refused', 'logs deployment/orders-v1 -c worker --previous'],
      },
      'a readiness probe fails while it polls': {
        when: (world) => {
          failProbe(world, world.build('v1'), 'Readiness probe failed: 503').container().ready = false;
        },
        notBeforeMs: 55 * SECOND,
        is: { severity: 'warning' },
        says: ['kept unready by the readiness probe of container worker: 503', 'still polled'],
      },
      'a startup probe never passes, and its Event has expired': {
        when: (world) => Object.assign(world.deploy('v2').start().container(), { ready: false, started: false }),
        notBeforeMs: 115 * SECOND,
        is: { severity: 'warning', buildId: 'v2' },
        says: ['kept unready by the startup probe', 'The rollout waits'],
      },
    },
    quiet: {
      'a probe fails without effect': { when: (world) => failProbe(world, world.build('v1'), liveness) },
      'a worker that crashes by itself fails its startup probe too': {
        when: (world) => failProbe(world, world.build('v1'), 'Startup probe failed: refused').crashLoop(1),
      },
      'memory ran out': { when: (world) => failProbe(world, world.build('v1'), liveness).crashLoop(137, 'OOMKilled') },
      "the probe is another container's": {
        when: (world) => failProbe(world, world.build('v1'), liveness, 'proxy').crashLoop(137),
      },
    },
  },

  PodsEvicted: {
    mend: (world) => world.build('v1').start() && world.run().skip(10 * MINUTE),
    fires: {
      once: { when: evictTimes(1), is: { severity: 'info' }, says: [`A pod was evicted: ${pressure}`] },
      'six times': {
        when: evictTimes(6),
        is: { severity: 'warning' },
        says: [`6 pods were evicted within 30 min: ${pressure}`, 'describe node node-1'],
      },
      'three pods of one node together are no repeat': {
        from: () => {
          const world = settled();
          world.build('v1').scale(3).start();
          return world.run();
        },
        when: (world) => [1, 2, 3].map(() => evict(world, world.build('v1'), pressure)) && world.build('v1').start(),
        is: { severity: 'info' },
        says: ['3 pods were evicted: '],
      },
      'preempted twice, and deleted': {
        when: (world) => {
          for (const _ of [1, 2]) disrupt(world, world.build('v1'), 'PreemptionByScheduler', 'to make room').start();
        },
        is: { severity: 'warning' },
        says: ['2 pods were preempted within 30 min: to make room', 'priority class'],
      },
      'a drain that leaves no worker': {
        when: (world) => disrupt(world, world.build('v1'), 'EvictionByEvictionAPI', 'Eviction API: evicting'),
        notBeforeMs: 110 * SECOND,
        is: { severity: 'critical' },
        says: ['A pod was taken off a node', 'PodDisruptionBudget'],
        mend: (world) => world.build('v1').start(),
      },
    },
    quiet: {
      'one node after another is drained': {
        when: (world) => {
          for (const _ of [1, 2, 3]) {
            disrupt(world, world.build('v1'), 'EvictionByEvictionAPI', 'Eviction API: evicting').start();
            world.run(MINUTE);
          }
        },
      },
      'a node autoscaler calls its drain an eviction': {
        when: (world) => world.build('v1').warn('Pod', 'orders-v1-0', 'Evicted', 'Evicted pod: Underutilized'),
      },
    },
  },

  NodeLost: {
    mend: replacePods,
    fires: {
      'under the only pod': {
        when: (world) => loseNode(world, world.build('v1')),
        is: { severity: 'critical' },
        says: ['The pod is on node node-1, which is not ready', 'delete pod orders-v1-1 --wait=false'],
      },
      'under one of three, after its Event has expired': {
        when: (world) => {
          const v1 = loseNode(world, world.build('v1').scale(3).start());
          for (const container of v1.pod.containers) container.ready = true;
          world.events = [];
        },
        is: { severity: 'warning' },
        says: ['1 of 3 pods is on node node-1', 'kubectl --context prod describe node node-1'],
      },
      'under a pod that has been replaced': {
        when: (world) => Object.assign(loseNode(world, world.build('v1')).addPod().start().pod, { terminating: true }),
        is: { severity: 'info' },
        says: ['Kubernetes is deleting 1 pod'],
      },
    },
    quiet: {
      'the node was lost once, and now the worker crashes': {
        when: (world) => {
          world.build('v1').warn('Pod', 'orders-v1-1', 'NodeNotReady', 'Node is not ready');
          world
            .run(20 * SECOND)
            .build('v1')
            .crashLoop();
        },
      },
      'a readiness gate holds the pod back': {
        when: (world) => {
          const v1 = world.build('v1');
          v1.lost.add(v1.pod);
          for (const container of v1.pod.containers) container.ready = true;
          v1.pod.conditions = [condition('Ready', false, 'ReadinessGatesNotReady')];
        },
      },
    },
  },

  PodsCrashing: {
    mend: replacePods,
    fires: {
      'a crash loop takes the severity of the outage': {
        when: (world) => world.build('v1').crashLoop(2),
        runMs: 5 * SECOND,
        is: { severity: 'critical', buildId: 'v1' },
        says: [
          'The pod is crash-looping: container worker, exit 2',
          'restarted 2 times',
          'logs deployment/orders-v1 -c worker --previous',
        ],
      },
      'one pod of three is a warning': {
        when: (world) => world.build('v1').scale(3).start().crashLoop(),
        is: { severity: 'warning' },
        says: ['1 of 3 pods is crash-looping'],
      },
      'an OOM kill': {
        when: (world) => world.build('v1').exit(137, 'OOMKilled').start(),
        runMs: 5 * SECOND,
        is: { severity: 'warning', title: 'Out of memory' },
        says: ['exit 137 (OOMKilled), memory limit 256Mi', 'Raise the memory limit of worker in the WorkerDeployment'],
        mend: (world) => world.run(MINUTE),
      },
      'two exits, until the container has run through the startup grace': {
        when: (world) => {
          world.build('v1').exit().start();
          world
            .run(4 * MINUTE)
            .build('v1')
            .exit()
            .start();
        },
        runMs: 5 * SECOND,
        is: { severity: 'warning' },
        says: ['container worker, exit 1'],
        mend: (world) => world.run(MINUTE),
      },
      'two exits at start, and then it polls': {
        when: (world) => {
          world.deploy('v2').start().exit().start();
          world.now += 2 * SECOND;
          world.build('v2').exit().start();
        },
        runMs: 5 * SECOND,
        is: { severity: 'info', title: 'Restarted at start' },
        says: ['The pod is polling, after container worker exited 2 times'],
        mend: (world) => world.run(2 * MINUTE),
      },
      'an init container': {
        when: (world) => world.deploy('v2').crashLoop(3, 'Error', withInit(world.build('v2'))),
        is: { severity: 'warning', buildId: 'v2' },
        says: ['init container migrate, exit 3', '-c migrate --previous'],
        mend: (world) => world.build('v2').exit(0, 'Completed', world.build('v2').container('migrate')).start(),
      },
      'a sidecar': {
        when: (world) => world.build('v1').crashLoop(1, 'Error', world.build('v1').container('proxy')),
        is: { severity: 'warning' },
        says: ['container proxy'],
      },
    },
    quiet: {
      'one exit': { when: (world) => world.build('v1').exit().start() },
      'two exits more than ten minutes apart': {
        when: (world) => [
          world.build('v1').exit().start(),
          world
            .run()
            .skip(11 * MINUTE)
            .build('v1')
            .exit()
            .start(),
        ],
      },
      'a terminating pod': { when: (world) => Object.assign(world.build('v1').crashLoop().pod, { terminating: true }) },
      'a drained version': { from: withDrained, when: (world) => world.build('v1').crashLoop() },
    },
  },

  PodsCannotStart: {
    mend: replacePods,
    fires: {
      'an image that cannot be pulled': {
        when: (world) => world.deploy('v2').wait('ErrImagePull', 'manifest unknown'),
        runMs: 5 * SECOND,
        is: { severity: 'warning', buildId: 'v2' },
        says: ['unable to pull shop/orders:v2', 'manifest unknown', 'describe pods -l temporal.io/build-id=v2'],
      },
      'a missing Secret under the current version': {
        when: (world) =>
          world.build('v1').scale(0).scale(1).wait('CreateContainerConfigError', 'secret "db" not found'),
        is: { severity: 'critical' },
        says: ['secret "db" not found'],
      },
      'no node, after the grace': {
        when: (world) =>
          world.deploy('v2').pod.conditions.push(condition('PodScheduled', false, 'Unschedulable', 'Insufficient cpu')),
        notBeforeMs: 115 * SECOND,
        is: { severity: 'warning', title: 'Unschedulable' },
        says: ['Insufficient cpu'],
      },
      'a volume, after the grace': {
        when: (world) => world.deploy('v2').warn('Pod', 'orders-v2-1', 'FailedMount', 'configmap "rates" not found'),
        notBeforeMs: 115 * SECOND,
        is: { severity: 'warning', title: 'Volume not ready' },
        says: ['configmap "rates" not found'],
      },
      'a quota': {
        when: (world) => {
          const v2 = Object.assign(world.deploy('v2'), { pods: [] });
          v2.workload.conditions = [condition('ReplicaFailure', true, 'FailedCreate', 'exceeded quota: compute')];
        },
        notBeforeMs: 115 * SECOND,
        is: { severity: 'warning', title: 'Quota exceeded' },
        says: ['exceeded quota: compute', '0 of 1 pod ready'],
      },
      'the Deployment of a draining version is gone': {
        from: withDraining,
        when: (world) => world.build('v1').deleteDeployment(),
        is: { severity: 'critical', buildId: 'v1', title: 'Deployment missing' },
        says: ['No Deployment exists for draining build v1', "restore this build's pod template"],
        mend: (world) => world.deploy('v1').start(),
      },
      "the target's Deployment is never created": {
        when: (world) => world.deploy('v2').deleteDeployment(),
        notBeforeMs: 115 * SECOND,
        is: { severity: 'warning', buildId: 'v2' },
        says: ['No Deployment exists for pending build v2'],
        mend: (world) => world.deploy('v2').start(),
      },
    },
    quiet: {
      'a node comes within the grace': {
        when: (world) => {
          world.deploy('v2').pod.conditions.push(condition('PodScheduled', false, 'Unschedulable'));
          world
            .run(100 * SECOND)
            .build('v2')
            .start();
        },
      },
      'a quota refuses only a surge pod': {
        when: (world) => world.build('v1').workload.conditions.push(condition('ReplicaFailure', true, 'FailedCreate')),
      },
    },
  },

  ScaledToZero: {
    mend: replacePods,
    fires: {
      'by hand': {
        when: (world) => world.build('v1').scale(0),
        runMs: 5 * SECOND,
        is: { severity: 'critical', buildId: 'v1' },
        says: ['“kubectl” scaled it down, and no autoscaler wakes it', 'scale deployment orders-v1 --replicas=1'],
      },
      'by the spec': {
        when: (world) => [world.build('v1').scale(0), Object.assign(world.resource, { replicas: 0 })],
        is: { severity: 'critical' },
        says: ['sets replicas to 0', `'{"spec":{"replicas":1}}'`],
      },
      'a draining version': {
        from: withDraining,
        when: (world) => [world.build('v1').scale(0), Object.assign(world.controllers[0], { version: '1.10.1' })],
        is: { severity: 'critical', buildId: 'v1' },
        says: ['strands 3 pinned workflows', 'Controller 1.11 and later scale a draining version back up'],
      },
      'a paused autoscaler': {
        from: asleep,
        when: (world) => world.build('v1').autoscale({ paused: true, pausedReplicas: 0 }),
        is: { severity: 'critical', explainedBy: ['ScalerPaused'] },
        says: ['scaler-v1 is paused', 'autoscaling.keda.sh/paused-replicas-'],
      },
      'an autoscaler that is not ready, after the hold time': {
        from: asleep,
        when: (world) => world.build('v1').scalerError('bad certificate'),
        notBeforeMs: 55 * SECOND,
        is: { severity: 'critical', explainedBy: ['ScalerNotReady'] },
        says: ['scaler-v1 is not ready'],
      },
      'an autoscaler that lets tasks wait': {
        from: asleep,
        when: (world) => world.build('v1').enqueue(2),
        notBeforeMs: 130 * SECOND,
        is: { severity: 'critical' },
        says: ['does not wake it, though tasks wait'],
      },
      'an autoscaler that does not keep its minimum': {
        when: (world) => world.build('v1').autoscale({ min: 2 }).scale(0),
        is: { severity: 'critical' },
        says: ['has not restored its minimum of 2'],
      },
    },
    quiet: {
      'KEDA rests it': { from: asleep, when: () => {} },
      'a drained version': { from: withDrained, when: (world) => world.build('v1').scale(0) },
    },
  },

  ScaledDownMidTask: {
    mend: (world) => world.build('v1').autoscale({ min: 1 }),
    fires: {
      'an activity outlasts the cooldown twice': {
        when: (world) => cutActivity(cutActivity(world)),
        is: { severity: 'warning', buildId: 'v1' },
        says: [
          'to zero while its activities run',
          'Attempt 2 of render in report-1',
          '"minReplicaCount":1',
          'for 1 min',
        ],
      },
    },
    quiet: { once: { when: (world) => cutActivity(world) } },
  },

  ReadyButNotPolling: {
    mend: replacePods,
    fires: {
      'a frozen worker, though its sidecar has just restarted': {
        when: (world) => {
          const v1 = world.build('v1').set({ frozen: true });
          world.run(MINUTE);
          v1.exit(1, 'Error', v1.container('proxy')).start();
        },
        runMs: 3 * MINUTE,
        is: { severity: 'critical', buildId: 'v1' },
        says: ['The pod is Ready but silent', 'delete pod orders-v1-1'],
      },
      'one queue of four': {
        from: () => settled({ queues: bothTypes('orders', 'refunds', 'mail', 'stock') }),
        when: (world) => world.build('v1').set({ queues: bothTypes('orders', 'mail', 'stock') }),
        is: { severity: 'warning' },
        says: ['polling stopped on 1 of 4 queues; mail, orders and stock still work'],
      },
      'every deployment on the connection': {
        when: (world) => [
          world.build('v1').set({ frozen: true }),
          Object.assign(world.neighbours, { total: 3, silent: 3 }),
        ],
        is: { severity: 'critical' },
        says: ['every deployment on temporal.example:7233 is silent: suspect the network'],
      },
    },
    quiet: {
      'the pod crashes': { when: (world) => world.build('v1').crashLoop() },
      'the pod is terminating': {
        when: (world) => Object.assign(world.build('v1').set({ frozen: true }).pod, { terminating: true }),
      },
      'it polls without versioning': { when: (world) => world.deploy('v2', { pollsAs: unversioned }).start() },
    },
  },

  WorkersUnversioned: {
    mend: replacePods,
    fires: {
      "the target's pods": {
        when: (world) => world.deploy('v2', { pollsAs: unversioned }).start(),
        is: { severity: 'warning', buildId: 'v2' },
        says: ['poll orders without versioning', 'Turn versioning on'],
      },
    },
    quiet: {
      "someone else's worker": {
        when: (world) => world.deploy('v2', { pollsAs: unversioned, identity: '7@laptop' }).start(),
      },
      'another build ID': {
        when: (world) => world.deploy('v2', { pollsAs: { deploymentName: 'orders', buildId: 'dev' } }).start(),
      },
    },
  },

  WorkersMisregistered: {
    mend: replacePods,
    fires: {
      'another deployment name': {
        when: (world) => world.deploy('v2', { pollsAs: { deploymentName: 'orders', buildId: 'v2' } }).start(),
        is: { severity: 'warning', buildId: 'v2' },
        says: ['poll as build v2 of orders, not as v2 of shop/orders', 'TEMPORAL_DEPLOYMENT_NAME'],
      },
      'another build ID': {
        when: (world) => world.deploy('v2', { pollsAs: { deploymentName: 'shop/orders', buildId: 'dev' } }).start(),
        is: { severity: 'warning', buildId: 'v2' },
        says: ['poll as build dev of shop/orders', 'take both names from these injected variables'],
      },
    },
    quiet: {
      'two builds whose pods share a hostname': {
        when: (world) => {
          for (const build of [world.build('v1'), world.deploy('v2')])
            build.set({ identity: '1@worker' }).pod.hostname = 'worker';
        },
      },
    },
  },
});
