import { waitFor } from '../host/wait';
import type { Kubelet } from './kubelet';
import type { RunningPod } from './pod';
import type { Crash, Faults } from './types';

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
  crashLoop(crash: Crash = 'error'): void {
    this.set({ crash });
  }

  /** Ends a crash loop, and skips what is left of the back-off. */
  recover(): void {
    this.set({ crash: false });
  }

  /** The pods stay Ready. One that replaces them works. */
  freeze(): void {
    for (const pod of this.pods()) pod.containers[0]?.signal('SIGSTOP');
  }

  stopPolling(queue: string): void {
    this.set({ stoppedQueues: [...this.stoppedQueues(), queue] });
  }

  resumePolling(queue: string): void {
    this.set({ stoppedQueues: this.stoppedQueues().filter((stopped) => stopped !== queue) });
  }

  /** One exit with code 1 in each pod. */
  restart(): void {
    for (const pod of this.pods()) pod.containers[0]?.kill('error');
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
