import { assess } from '@/lib/assess';
import { assessCluster } from '@/lib/assess/cluster';
import { HOUR, MINUTE, SECOND } from '@/lib/format/time';
import type { QueueRef } from '@/lib/observation';
import { type DeploymentRef, refKey } from '@/lib/observation/ref';
import type { Build } from '@/lib/testing/build';
import { bothTypes } from '@/lib/testing/objects';
import { World } from '@/lib/testing/world';
import { Journal } from '@/server/monitor/journal';
import type { Db } from '@/server/store/schema';
import { packer } from '@/server/store/shelf';
import { saveAll } from '@/server/store/writes';

const REPLICAS = 3;

export interface Shape {
  ref?: DeploymentRef;
  queues: QueueRef[];
}

/** One simulated deployment, whose every observation goes through the real `assess` and journal into the store. */
export class Life {
  readonly world: World;
  readonly subject: string;
  private readonly queues: QueueRef[];
  private readonly journal: Journal;
  private current: Build;
  private builds = 0;
  private seed = 1;

  constructor(db: Db, startAt: number, { ref, queues }: Shape = { queues: bothTypes('orders', 'payments') }) {
    this.world = new World({}, ref);
    this.subject = refKey(this.world.ref);
    this.queues = queues;
    const { world } = this;
    const { cluster } = world.ref;
    this.journal = new Journal((writes) => saveAll(db, writes), world.settings.pollIntervalMs);
    world.now = startAt;
    world.judge = (observation, memory, settings, now) => {
      const assessment = assess(observation, memory, settings, now, packer);
      this.journal.noteAssessment(assessment);
      world.views.length = 0;
      return assessment;
    };
    const watch = { kind: 'workerDeployments', resource: 'workerdeployments.temporal.io', namespace: null } as const;
    const watches = [{ ...watch, coverage: 'synced', lastGoodAt: startAt, problem: null } as const];
    const facts = { cluster, context: null, server: 'https://kubernetes.example', watches, temporal: [] };
    this.journal.noteCluster(cluster, assessCluster(facts, [], world.settings, startAt), startAt, Date.now());
    this.current = this.deploy();
    world.temporal.promote(this.current.id);
    world.run().skip(HOUR);
  }

  async save(): Promise<void> {
    await this.journal.commit();
  }

  /** Through a gate and two ramp steps, to the pruning of the old version. */
  rollOut(): void {
    const { world, current: old } = this;
    const { temporal } = world;
    this.current = this.deploy();
    for (const status of ['Running', 'Completed'] as const) {
      this.current.gate({ status });
      world.run(10 * SECOND);
    }
    for (const percentage of [10, 50]) {
      temporal.ramp(this.current.id, percentage);
      world.run(30 * SECOND);
    }
    temporal.promote(this.current.id);
    for (const pinned of [200, 90, 40, 20, 8, 3, 1]) {
      temporal.pinned.set(old.id, pinned);
      world.skip(15 * MINUTE);
    }
    temporal.drain(old.id);
    world.run().skip(HOUR);
    old.scale(0);
    world.run().skip(10 * MINUTE);
    temporal.deleteVersion(old.id);
    old.deleteDeployment();
    world.builds.delete(old.id);
    world.run(15 * SECOND).skip(HOUR);
  }

  /** Every pod crashes for ten minutes, while tasks pile up. */
  sufferOutage(): void {
    const { world, current } = this;
    for (const pod of current.pods) current.crashLoop(137, 'OOMKilled', current.container('worker', pod));
    for (let reading = 0; reading < 40; reading++) {
      current.enqueue(25);
      world.skip(15 * SECOND);
    }
    current.start();
    world.temporal.waiting = [];
    world.run(30 * SECOND).skip(HOUR);
  }

  /** One pod comes and goes: two changes of the replica count. */
  scaleUpAndDown(): void {
    const { world, current } = this;
    current.scale(REPLICAS + 1);
    world.run();
    current.start();
    world.run(15 * SECOND).skip(15 * MINUTE);
    current.scale(REPLICAS);
    world
      .run(15 * SECOND)
      .skip(6 * MINUTE)
      .skip(15 * MINUTE);
  }

  /** Tasks flow, and each reading finds another backlog of 50 to 250 in each queue, up to `ageMs` old. */
  stayBusy(ms: number, ageMs: number): void {
    const { world, current, queues } = this;
    const { pollIntervalMs } = world.settings;
    for (let left = ms; left > 0; left -= pollIntervalMs) {
      world.temporal.waiting = queues.map((queue) => ({
        buildId: current.id,
        queue,
        count: 50 + Math.round(200 * this.random()),
        sinceAt: world.now + pollIntervalMs - Math.round(ageMs * (0.5 + this.random() / 2)),
        dispatchRate: 20,
      }));
      world.skip(pollIntervalMs);
    }
    world.temporal.waiting = [];
    world.run(30 * SECOND).skip(10 * MINUTE);
  }

  private deploy(): Build {
    const { world, queues } = this;
    const build = world.deploy(`1.${this.builds++}.0-b7c4`, { queues, heartbeats: true }).scale(REPLICAS);
    world.run();
    build.start();
    world.run(10 * SECOND);
    return build;
  }

  /** Seeded, so that every run stores the same. */
  private random(): number {
    this.seed = (this.seed * 48_271) % 2_147_483_647;
    return this.seed / 2_147_483_647;
  }
}
