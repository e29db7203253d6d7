import { HOUR, MINUTE, SECOND } from '../format/time';
import type { ReportedTarget } from '../observation';
import type { WorkerOptions } from './build';
import { statusOf } from './status';
import type { Traffic } from './work';
import { settled, type World } from './world';

type Arrival = 'status first' | 'Temporal first';
export const arrivals: Arrival[] = ['status first', 'Temporal first'];

/**
 * One pass of the controller. It builds the status before it changes the routing and then patches only the target,
 * so the rest of what it writes is one pass behind.
 */
export function pass(world: World, arrival: Arrival, change: () => void, patch: Partial<ReportedTarget> = {}): void {
  const status = statusOf(world, world.target ?? '');
  world.statusFrozen = true;
  world.now += 100;
  change();
  if (arrival === 'Temporal first') world.run(15 * SECOND);
  Object.assign(world.resource, status, { target: { ...status.target, ...patch } });
  world.now += 100;
  world.lookAtKubernetes().run(arrival === 'Temporal first' ? 5 * SECOND : 10 * SECOND);
  world.statusFrozen = false;
  world.run(10 * SECOND);
}

const notFound = 'failed to describe worker deployment version: Worker Deployment Version not found';

/** A Progressive rollout from `v1` to `v2` under KEDA, to the pruning of `v1`, in steps that a test can come between. */
export function drill(world: World, arrival: Arrival): (() => void)[] {
  const { temporal } = world;
  const v1 = world.build('v1').autoscale({ min: 1 });
  return [
    () => {
      // The Deployment appears before the status that names it.
      world.deploy('v2').autoscale({ min: 1 }).scalerError(notFound);
      world.look().run(20 * SECOND);
    },
    () => {
      world.build('v2').start();
      world.run();
    },
    () => pass(world, arrival, () => temporal.ramp('v2', 10), { status: 'Ramping' }),
    () => {
      world.build('v2').scalerError(null);
      world.run();
    },
    () => pass(world, arrival, () => temporal.ramp('v2', 50)),
    () => pass(world, arrival, () => temporal.promote('v2'), { status: 'Current' }),
    () => world.skip(3 * MINUTE),
    () => pass(world, arrival, () => temporal.drain('v1')),
    () => {
      world.skip(HOUR);
      v1.scale(0).scaler = null;
      world.run().skip(5 * MINUTE);
    },
    () => {
      temporal.deleteVersion('v1');
      world.run(15 * SECOND);
      v1.deleteDeployment();
      world.look().run();
    },
  ];
}

/** `v1` is current, and `v2` has just registered. */
export function withCandidate(worker: Partial<WorkerOptions> = {}, world = settled()): World {
  world.deploy('v2', worker).start();
  return world.run(10 * SECOND);
}

/** `v1` has run a workflow this often for ten minutes. */
export function busy(worker: Partial<WorkerOptions> = {}, everyMs = SECOND, fate?: Traffic['fate']): World {
  const world = settled(worker);
  const { traffic } = world.temporal;
  traffic.send(everyMs).fate = fate ?? traffic.fate;
  return world.skip(10 * MINUTE).run();
}

/** `v2` has just begun to get this share of the traffic, or is about to. */
export function ramping(percentage: number, world = busy()): World {
  world.resource.steps = world.resource.steps.map((step) => ({ ...step, pauseMs: HOUR }));
  withCandidate(world.build('v1').worker, world);
  if (percentage > 0) world.temporal.ramp('v2', percentage);
  return world;
}

/** `v2` is current, and `v1` drains with three pinned workflows. Both are past their startup grace. */
export function withDraining(world = withCandidate()): World {
  world.temporal.promote('v2');
  world.temporal.pinned.set('v1', 3);
  return world.run().skip(3 * MINUTE);
}

/** `v2` is current, and `v1` has just drained. */
export function withDrained(world = withDraining()): World {
  world.temporal.drain('v1');
  return world.run();
}

/** KEDA has rested the current `v1` at zero for ten minutes. */
export function asleep(world = settled()): World {
  world.build('v1').autoscale().scale(0, 'keda');
  return world.run(20 * SECOND).skip(10 * MINUTE);
}

/** Every warning or critical finding and health in any view so far. */
export function alarms({ views }: World): string[] {
  const isLoud = (word: string): boolean => word === 'warning' || word === 'critical';
  const all = views.flatMap(({ findings, versions, health, workersHealthy }) => [
    ...findings.filter(({ severity }) => isLoud(severity)).map(({ rule, summary }) => `${rule}: ${summary}`),
    ...[{ health }, ...versions, ...versions.flatMap(({ taskQueues }) => taskQueues)]
      .map((each) => each.health)
      .filter(isLoud),
    ...(workersHealthy.status === 'False' ? [workersHealthy.message] : []),
  ]);
  return [...new Set(all)];
}

/** A build's recorded phases, such as `['pending', 'ramping 10', 'current']`. A `~` marks an approximate time. */
export function phases(world: World, buildId: string): string[] {
  return world
    .timeline()
    .filter(
      (event) => event.buildId === buildId && /^(pending|ramping|current|draining|deprecated|pruned)$/.test(event.kind),
    )
    .map(
      ({ kind, percentage, approximate }) =>
        `${approximate ? '~' : ''}${kind}${kind === 'ramping' ? ` ${percentage ?? '?'}` : ''}`,
    );
}
