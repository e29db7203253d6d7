import type { Kube } from '../servers/kube';
import { waitFor } from '../wait';
import type { Kubelet } from './kubelet';
import type { RunningPod } from './pod';
import type { Crash, Faults } from './types';

/** What a test can do to the pods of one version, with no new build. */
export class Workers {
  constructor(
    private readonly kube: Kube,
    private readonly kubelet: Kubelet,
    private readonly version: string,
    private readonly log: (step: string) => void,
  ) {}

  podNames(): string[] {
    return this.pods().map(({ pod }) => pod.metadata.name);
  }

  /** Kills the worker now, and again before each restart can poll. */
  crashLoop(crash: Crash = 'error'): void {
    this.set('crash-loop', { crash });
  }

  /** Ends a crash loop, and skips what is left of the back-off. */
  recover(): void {
    this.set('recovered', { crash: false });
  }

  /** The pods stay Ready. One that replaces them works. */
  freeze(): void {
    this.signal('frozen', 'SIGSTOP');
  }

  thaw(): void {
    this.signal('thawed', 'SIGCONT');
  }

  stopPolling(queue: string): void {
    this.set('queue-stopped', { stoppedQueues: [...this.stoppedQueues(), queue] });
  }

  resumePolling(queue: string): void {
    this.set('queue-resumed', { stoppedQueues: this.stoppedQueues().filter((stopped) => stopped !== queue) });
  }

  /** One exit with code 1 in each pod. */
  restart(container: 'worker' | 'sidecar' = 'worker'): void {
    for (const pod of this.pods()) pod.containers.find(({ spec }) => spec.name === container)?.kill('error');
    this.log(`${container}-restarted`);
  }

  /** Deletes the pods, and waits until they are gone. Their ReplicaSet makes new ones. */
  async replacePods(): Promise<void> {
    const old = this.pods();
    await Promise.all(old.map(({ pod }) => this.kube.delete(pod)));
    this.log('pods-replaced');
    await waitFor('the old pods to go', () => !this.pods().some((pod) => old.includes(pod)));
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

  private signal(step: string, signal: NodeJS.Signals): void {
    for (const pod of this.pods()) pod.containers[0]?.signal(signal);
    this.log(step);
  }

  private set(step: string, faults: Faults): void {
    this.kubelet.setFaults(this.version, faults);
    this.log(step);
  }
}
