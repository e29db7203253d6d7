import { type Assessment, assess } from '../assess';
import { HOUR, SECOND } from '../format/time';
import type { KeyedEvent } from '../history/event';
import { resumeAfterStop, toTimeline } from '../history/record';
import type { Autoscaler, KubernetesEvent, KubernetesFacts, Observation, Template, Workload } from '../observation';
import { temporalName } from '../observation/ref';
import { uniformCoverage, unseen } from '../observation/unseen';
import type { Memory } from '../scene/memory';
import { defaultSettings, type Settings } from '../settings/settings';
import type { DeploymentView, Finding, TaskQueueView, TimelineEvent, VersionView } from '../views';
import { Build, type WorkerOptions } from './build';
import { bothTypes, newController, newResource, START } from './objects';
import { Reader } from './reader';
import { statusOf } from './status';
import { Temporal } from './temporal';

const TICK_MS = 5 * SECOND;
const firstWatches = [
  'legacyDeployments',
  'workerDeployments',
  'workloads',
  'pods',
  'scaledObjects',
  'hpas',
  'connections',
] as const;

/**
 * One WorkerDeployment with its cluster, its Temporal and a clock. A test changes the world, then lets time `run`:
 * workers poll, the controller writes its status, and `assess` gets each observation with its own last memory.
 * Routing, scaling and pruning are the test's to do.
 */
export class World {
  now = START;
  readonly settings: Settings;
  readonly temporal: Temporal;
  readonly builds = new Map<string, Build>();
  resource = newResource(START);
  target: string | null = null;
  deleted = false;
  statusFrozen = false;
  temporalDown = false;
  coverage = uniformCoverage('synced');
  controllers = [newController()];
  /** Further Deployments of a build. */
  groups: Workload[] = [];
  hpas: Autoscaler[] = [];
  templates: Template[] = [];
  events: KubernetesEvent[] = [];
  malformed: KubernetesFacts['malformed'] = [];
  /** Undefined without --crash-logs. */
  crashLogs: KubernetesFacts['crashLogs'];
  neighbours = { total: 0, silent: 0 };
  /** Every view so far. */
  readonly views: DeploymentView[] = [];
  /** Lets a test look at, or replace, each call of `assess`. */
  judge = assess;
  private reader: Reader;
  private last: Assessment | null = null;
  private lastSeen: { json: string; copy: KubernetesFacts } | null = null;
  private memory: Memory | null = null;
  private startsAt: string | null = null;
  private stoppedAt: number | null = null;
  private readonly stored = new Map<string, TimelineEvent>();

  constructor(
    settings: Partial<Settings> = {},
    readonly ref = { cluster: 'prod', namespace: 'shop', name: 'orders' },
  ) {
    this.settings = { ...defaultSettings, ...settings };
    this.temporal = new Temporal(temporalName(ref), () => this.now);
    this.reader = new Reader(this.temporal, this.settings.pollIntervalMs);
  }

  /** Makes a build the target, with one Pending pod if it has no Deployment yet. */
  deploy(id: string, worker: Partial<WorkerOptions> = {}): Build {
    const options = { queues: bothTypes('orders'), pollEveryMs: 20 * SECOND, ...worker };
    if (!this.builds.get(id)?.workload) this.builds.set(id, new Build(this, id, options).scale(1));
    this.target = id;
    this.resource.generation += 1;
    return this.build(id);
  }

  build(id: string): Build {
    const build = this.builds.get(id);
    if (!build) throw new Error(`No build ${id}`);
    return build;
  }

  /** Lets time pass. It looks every few seconds after a change and towards the end, and once a poll interval between. */
  run(ms = TICK_MS): this {
    for (let left = ms; left > 0; ) {
      const isBetween = ms - left >= 3 * TICK_MS && left > 3 * TICK_MS;
      const stepMs = isBetween ? this.settings.pollIntervalMs : Math.min(left, TICK_MS);
      this.skip(stepMs);
      left -= stepMs;
    }
    return this;
  }

  /** Lets time pass in one leap. */
  skip(ms: number): this {
    this.now += ms - (this.now % 100);
    const plan = this.stoppedAt === null && !this.temporalDown ? this.last?.plan : null;
    // The readers never paused during a leap. And with no news from Kubernetes, there is nothing to judge before theirs.
    const hasNews = JSON.stringify(this.tick().observe().kubernetes) !== this.lastSeen?.json;
    if (plan && (ms > TICK_MS || !hasNews)) this.reader.follow(plan, this.now);
    return this.look();
  }

  tick(): this {
    this.temporal.traffic.tick();
    for (const build of this.builds.values()) build.tick(!this.temporalDown);
    if (this.target && !this.statusFrozen && !this.temporalDown)
      Object.assign(this.resource, statusOf(this, this.target));
    return this;
  }

  /** Judges what Kubernetes shows, then each round of answers from Temporal. */
  look(): this {
    if (this.stoppedAt !== null) return this;
    this.lookAtKubernetes();
    for (let plan = this.last?.plan; plan; plan = this.last?.plan) {
      const problem = { kind: 'refused', detail: 'ECONNREFUSED', sinceAt: this.now } as const;
      this.now += 1;
      if (!(this.temporalDown ? this.reader.fail(problem) : this.reader.follow(plan, this.now))) break;
      this.now += 1;
      this.lookAtKubernetes();
    }
    return this;
  }

  /** Judges without asking Temporal again. */
  lookAtKubernetes(): this {
    return this.stoppedAt === null ? this.feed(this.observe()) : this;
  }

  feed(observation: Observation): this {
    const json = JSON.stringify(observation.kubernetes);
    // A copy, because tests change the objects in place.
    if (json !== this.lastSeen?.json) this.lastSeen = { json, copy: JSON.parse(json) };
    this.last = this.judge({ ...observation, kubernetes: this.lastSeen.copy }, this.memory, this.settings, this.now);
    this.memory = this.last.memory;
    this.startsAt ??= this.last.view.assessedAt;
    this.views.push(this.last.view);
    this.store(this.last.events);
    return this;
  }

  observe(): Observation {
    const { coverage } = this;
    const builds = [...this.builds.values()];
    const resource = this.deleted || coverage.workerDeployments === 'loading' ? null : this.resource;
    const held = <T>(kind: keyof typeof coverage, items: T[]): T[] =>
      resource && coverage[kind] !== 'loading' ? items : [];
    return {
      ref: this.ref,
      context: 'prod',
      temporal: resource && { ...this.reader.facts, neighbours: { ...this.neighbours } },
      kubernetes: {
        resource,
        malformed: this.malformed,
        connection: resource && { name: 'temporal', hostPort: this.reader.facts.address },
        workloads: held('workloads', [...builds.flatMap(({ workload }) => workload ?? []), ...this.groups]),
        pods: held(
          'pods',
          builds.flatMap(({ pods }) => pods),
        ),
        autoscalers: held('scaledObjects', [...builds.flatMap(({ scaler }) => scaler ?? []), ...this.hpas]),
        templates: held('templates', this.templates),
        events: held('events', this.events),
        controllers: held('controllers', this.controllers),
        ...(this.crashLogs && { crashLogs: this.crashLogs }),
        coverage,
      },
    };
  }

  stopRollcall(): this {
    this.stoppedAt ??= this.now;
    return this;
  }

  /** From the stored memory, with no readings. */
  resume(): this {
    const resumed = this.memory && resumeAfterStop(JSON.parse(JSON.stringify(this.memory)), this.stoppedAt ?? this.now);
    this.memory = resumed?.memory ?? null;
    this.store(resumed?.events ?? []);
    this.stoppedAt = null;
    this.reader = new Reader(this.temporal, this.settings.pollIntervalMs);
    return this;
  }

  /** As the monitor starts, with the watches answering one by one. */
  startRollcall(): this {
    this.resume();
    const { coverage } = this;
    this.coverage = uniformCoverage('loading');
    this.tick().feed(unseen(this.ref, 'loading'));
    for (const kind of firstWatches) {
      this.coverage[kind] = coverage[kind];
      this.lookAtKubernetes();
    }
    this.look();
    this.coverage = coverage;
    return this.look();
  }

  /** Its first answer lists no poller: the workers are back a moment later. */
  restartTemporal(downMs: number): this {
    this.temporalDown = true;
    this.run(downMs).temporal.forgetWorkers();
    this.temporalDown = false;
    return this.look();
  }

  get view(): DeploymentView {
    if (!this.last) throw new Error('Nothing has been assessed');
    return this.last.view;
  }

  version(id = 'v1'): VersionView {
    const version = this.view.versions.find(({ buildId }) => buildId === id);
    if (!version) throw new Error(`The view has no version ${id}`);
    return version;
  }

  badge(id = 'v1', type = 'workflow', name = 'orders'): TaskQueueView | undefined {
    return this.version(id).taskQueues.find((queue) => queue.name === name && queue.type === type);
  }

  finding(rule: string): Finding | undefined {
    return this.view.findings.find((finding) => finding.rule === rule);
  }

  timeline(): TimelineEvent[] {
    return toTimeline([...this.stored.values()], this.startsAt);
  }

  private store(events: KeyedEvent[]): void {
    for (const { key, event } of events) this.stored.set(key, event);
  }
}

/** A world in which `v1` has been current for two hours. */
export function settled(worker: Partial<WorkerOptions> = {}, world = new World()): World {
  world.deploy('v1', worker).start();
  world.run().temporal.promote('v1');
  return world.run().skip(2 * HOUR);
}
