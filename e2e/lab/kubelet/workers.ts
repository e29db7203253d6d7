import { waitFor } from '../host/wait';
import type { Kubelet } from './kubelet';
import type { RunningPod } from './pod';
import type { Crash, FailingProbe, Faults, LastWords } from './types';

/** What a test can do to the pods of one version, with no new build. */
export class Workers {
  constructor(
    private readonly kubelet: Kubelet,
    private readonly version: string,
  ) {}

  podNames(): string[] {
    return this.pods().map(({ pod }) => pod.metadata.name);
  }

  /** Kills the worker now, and again before each restart can poll. */
  crashLoop(crash: Crash = 'error', lastWords: LastWords = {}): void {
    this.set({ crash, lastWords });
  }

  crashSidecar(name: string): void {
    this.set({ crashingSidecars: [name] });
  }

  failProbe(kind: FailingProbe['kind'], message: string, periodMs = 1000): void {
    this.set({ probe: { kind, message, periodMs } });
  }

  /** Ends crash loops and failing probes, and skips what is left of the back-off. */
  recover(): void {
    this.set({ crash: false, crashingSidecars: [], probe: undefined });
  }

  /** Waits for a pod that runs, and evicts it as under node pressure. */
  async evict(message: string): Promise<void> {
    const find = (): RunningPod | undefined => this.pods().find((pod) => pod.worker?.running && !pod.evictedFor);
    await waitFor(`a pod of ${this.version} to run`, () => find() !== undefined);
    await find()?.evict(message);
  }

  /** The pods go unready and silent, and their containers still show as running. */
  async loseNode(): Promise<void> {
    await Promise.all(this.pods().map((pod) => pod.loseNode()));
  }

  regainNode(): void {
    for (const pod of this.pods()) pod.regainNode();
  }

  /** The pods stay Ready. One that replaces them works. */
  freeze(names = this.podNames()): void {
    for (const { pod, worker } of this.pods()) if (names.includes(pod.metadata.name)) worker?.signal('SIGSTOP');
  }

  stopPolling(queue: string): void {
    this.set({ stoppedQueues: [...this.stoppedQueues(), queue] });
  }

  resumePolling(queue: string): void {
    this.set({ stoppedQueues: this.stoppedQueues().filter((stopped) => stopped !== queue) });
  }

  /** One exit with code 1 in each pod, or in the one of this name. */
  restart(name?: string): void {
    for (const { pod, worker } of this.pods()) if (!name || pod.metadata.name === name) worker?.kill('error');
  }

  async gone(): Promise<void> {
    await waitFor(`the pods of ${this.version} to go`, () => this.pods().length === 0);
  }

  private pods(): RunningPod[] {
    return this.kubelet.podsOf(this.version);
  }

  private stoppedQueues(): string[] {
    return this.kubelet.faultsOf(this.version).stoppedQueues ?? [];
  }

  private set(faults: Faults): void {
    this.kubelet.setFaults(this.version, faults);
  }
}
