import { createHash, randomBytes } from 'node:crypto';
import type { Child } from '../host/sandbox';
import { kubeTime, type LabEvent } from '../servers/kube';
import {
  type ContainerSpec,
  type Crash,
  type FailingProbe,
  type Faults,
  type LastWords,
  type Pod,
  workerSpec,
} from './types';

export interface ContainerHost {
  pod: Pod;
  backoffMs: number;
  faults(): Faults;
  launch(env: Record<string, string>): Child;
  changed(): void;
  event(event: Omit<LabEvent, 'component'>): void;
}

interface Run {
  id: string;
  startedAt: string;
  child?: Child;
  /** Why the lab killed it. */
  killedAs?: Crash;
  lastWords?: LastWords;
  probeFailures: number;
  terminated?: object;
}

const maxBackoffMs = 300_000;
const backoffResetMs = 600_000;
const crashAfterMs = 700;
const failureThreshold = 3;
const probeKillGraceMs = 5000;

/** One container's life. It runs a worker if its environment names queues, and otherwise has no process. */
export class Container {
  private readonly env: Record<string, string>;
  private state: object = { waiting: { reason: 'ContainerCreating' } };
  private lastState: object = {};
  private run: Run | undefined;
  private previous: Run | undefined;
  private restartCount = 0;
  private failures = 0;
  private timer: NodeJS.Timeout | undefined;
  private prober: NodeJS.Timeout | undefined;
  private stopping = false;

  constructor(
    readonly spec: ContainerSpec,
    private readonly host: ContainerHost,
  ) {
    this.env = Object.fromEntries((spec.env ?? []).map(({ name, value }) => [name, value ?? '']));
  }

  get running(): boolean {
    return this.run !== undefined && !this.run.terminated;
  }

  get everStarted(): boolean {
    return this.run !== undefined;
  }

  get isWorker(): boolean {
    return this.spec === workerSpec(this.host.pod);
  }

  get ready(): boolean {
    return this.started && !(this.probe?.kind === 'Readiness' && this.failsProbe);
  }

  private get started(): boolean {
    return this.running && this.probe?.kind !== 'Startup';
  }

  private get probe(): FailingProbe | undefined {
    return this.isWorker ? this.host.faults().probe : undefined;
  }

  private get failsProbe(): boolean {
    return (this.run?.probeFailures ?? 0) >= failureThreshold;
  }

  private get crash(): Crash | false {
    const { crash, crashingSidecars } = this.host.faults();
    if (!this.isWorker) return crashingSidecars?.includes(this.spec.name) ? 'error' : false;
    return crash ?? (this.env.LAB_CRASH as Crash | undefined) ?? false;
  }

  status(): object {
    const { name, image } = this.spec;
    const digest = createHash('sha256').update(image).digest('hex');
    return {
      name,
      image,
      imageID: this.run ? `${image.replace(/:[^:/]+$/, '')}@sha256:${digest}` : '',
      containerID: this.run?.id,
      state: this.state,
      lastState: this.lastState,
      restartCount: this.restartCount,
      ready: this.ready,
      started: this.started,
    };
  }

  logs(previous: boolean): string | undefined {
    // During a back-off the last run is both the current and the previous one.
    const run = previous && !('waiting' in this.state) ? this.previous : this.run;
    if (!run) return undefined;
    const hasFailed = run.killedAs === 'error' || run.probeFailures >= failureThreshold;
    const ownLog = `${run.child?.output ?? ''}${hasFailed ? 'Error: the lab made this container fail\n' : ''}`;
    return `${run.startedAt} starting ${this.spec.image}\n${run.lastWords?.log ?? ownLog}`;
  }

  start(): void {
    clearTimeout(this.timer);
    if (this.spec.image.includes('unpullable')) {
      this.failPull();
      return;
    }
    if (this.run) {
      this.restartCount++;
      this.lastState = { terminated: this.run.terminated };
    }
    const run: Run = { id: `containerd://${randomBytes(32).toString('hex')}`, startedAt: kubeTime(), probeFailures: 0 };
    [this.previous, this.run] = [this.run, run];
    this.report({ running: { startedAt: run.startedAt } });
    this.event('Normal', 'Started', `Started container ${this.spec.name}`);
    const { crash } = this;
    if (crash) {
      this.timer = setTimeout(() => this.kill(crash), crashAfterMs);
    } else if (this.env.LAB_QUEUES) {
      run.child = this.host.launch(this.env);
      void run.child.exited.then((code) => this.exited(run, code));
      this.applyFaults();
    }
  }

  applyFaults(): void {
    if (this.stopping || !this.run) return;
    const { crash } = this;
    const { stoppedQueues = [] } = this.host.faults();
    if (crash) {
      this.kill(crash);
    } else if (!this.running || (this.env.LAB_QUEUES && !this.run.child)) {
      // Mended: no test should have to sit out the back-off.
      this.failures = 0;
      if (this.running) this.kill('error');
      else this.start();
    } else {
      const queues = (this.env.LAB_QUEUES ?? '').split(',').filter((queue) => !stoppedQueues.includes(queue));
      this.run.child?.send(JSON.stringify(queues));
      this.startProbing(this.run);
    }
  }

  signal(signal: NodeJS.Signals): void {
    this.run?.child?.signal(signal);
  }

  kill(as: Crash): void {
    if (!this.run || !this.running) return;
    this.run.killedAs = as;
    this.run.lastWords = { log: this.env.LAB_LAST_WORDS, ...this.host.faults().lastWords };
    if (this.run.child) this.run.child.signal('SIGKILL');
    else this.exited(this.run, 1);
  }

  async stop(graceMs: number): Promise<void> {
    this.stopping = true;
    clearTimeout(this.timer);
    clearInterval(this.prober);
    if (!this.run || !this.running) return;
    this.event('Normal', 'Killing', `Stopping container ${this.spec.name}`);
    this.exited(this.run, (await this.run.child?.stop(graceMs)) ?? 0);
  }

  private startProbing(run: Run): void {
    clearInterval(this.prober);
    const { probe } = this;
    if (probe) this.prober = setInterval(() => this.failProbe(run, probe), probe.periodMs);
    else if (run.probeFailures > 0) {
      run.probeFailures = 0;
      this.host.changed();
    }
  }

  private failProbe(run: Run, { kind, message }: FailingProbe): void {
    this.event('Warning', 'Unhealthy', `${kind} probe failed: ${message}`);
    if (++run.probeFailures !== failureThreshold) return;
    if (kind === 'Readiness') {
      this.host.changed();
      return;
    }
    clearInterval(this.prober);
    this.event(
      'Normal',
      'Killing',
      `Container ${this.spec.name} failed ${kind.toLowerCase()} probe, will be restarted`,
    );
    // SIGTERM, on which a worker shuts down and exits with 0.
    void run.child?.stop(probeKillGraceMs);
  }

  private exited(run: Run, code: number): void {
    if (run.terminated) return;
    clearTimeout(this.timer);
    clearInterval(this.prober);
    const exitCode = run.killedAs ? { oom: 137, error: 1 }[run.killedAs] : code;
    const reason = run.killedAs === 'oom' ? 'OOMKilled' : exitCode === 0 ? 'Completed' : 'Error';
    const message = run.lastWords?.terminationMessage;
    run.terminated = {
      exitCode,
      reason,
      message,
      startedAt: run.startedAt,
      finishedAt: kubeTime(),
      containerID: run.id,
    };
    this.report({ terminated: run.terminated });
    if (this.stopping) return;
    if (Date.now() - Date.parse(run.startedAt) > backoffResetMs) this.failures = 0;
    this.failures++;
    this.timer = setTimeout(() => (this.failures === 1 ? this.start() : this.backOff(run)), 300);
  }

  private backOff(run: Run): void {
    const delay = Math.min(this.host.backoffMs * 2 ** (this.failures - 2), maxBackoffMs);
    const { name, namespace, uid } = this.host.pod.metadata;
    const pod = `${name}_${namespace}(${uid})`;
    const message = `back-off ${delay / 1000}s restarting failed container=${this.spec.name} pod=${pod}`;
    this.lastState = { terminated: run.terminated };
    this.report({ waiting: { reason: 'CrashLoopBackOff', message } });
    this.event('Warning', 'BackOff', `Back-off restarting failed container ${this.spec.name} in pod ${pod}`);
    this.timer = setTimeout(() => this.start(), delay);
  }

  private failPull(): void {
    const image = `"${this.spec.image}"`;
    const cause = `failed to pull and unpack image ${image}: failed to resolve reference ${image}: not found`;
    this.report({ waiting: { reason: 'ErrImagePull', message: cause } });
    this.event('Warning', 'Failed', `Failed to pull image ${image}: ${cause}`);
    this.event('Warning', 'Failed', 'Error: ErrImagePull');
    this.timer = setTimeout(() => {
      this.report({ waiting: { reason: 'ImagePullBackOff', message: `Back-off pulling image ${image}` } });
      this.event('Normal', 'BackOff', `Back-off pulling image ${image}`);
      this.event('Warning', 'Failed', 'Error: ImagePullBackOff');
      this.timer = setTimeout(() => this.start(), Math.min(this.host.backoffMs * 2 ** this.failures++, maxBackoffMs));
    }, 1000);
  }

  private report(state: object): void {
    this.state = state;
    this.host.changed();
  }

  private event(type: LabEvent['type'], reason: string, message: string): void {
    this.host.event({ type, reason, message, fieldPath: `spec.containers{${this.spec.name}}` });
  }
}
