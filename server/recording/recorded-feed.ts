import type { ClusterObservation, Observation } from '@/lib/observation';
import { type DeploymentRef, refKey } from '@/lib/observation/ref';
import { unseen } from '@/lib/observation/unseen';
import type { Feed } from '../monitor/feed';
import type { Frame } from './read';

/** One cluster, as the frames played so far show it. */
export class RecordedFeed implements Feed {
  private readonly deployments = new Map<string, Observation>();
  private facts: ClusterObservation;
  private onChange: (ref: DeploymentRef) => void = () => undefined;

  constructor(readonly cluster: string) {
    this.facts = { cluster, context: null, server: '', watches: [], temporal: [] };
  }

  play(frame: Frame): void {
    if ('cluster' in frame) {
      if (frame.cluster.cluster === this.cluster) this.facts = frame.cluster;
    } else if (frame.deployment.ref.cluster === this.cluster) {
      this.deployments.set(refKey(frame.deployment.ref), frame.deployment);
      this.onChange(frame.deployment.ref);
    }
  }

  start(onChange: (ref: DeploymentRef) => void): void {
    this.onChange = onChange;
  }

  observe(ref: DeploymentRef): Observation {
    return this.deployments.get(refKey(ref)) ?? unseen(ref, 'loading');
  }

  observeCluster(): ClusterObservation {
    return this.facts;
  }

  covers(): boolean {
    return true;
  }

  follow(): void {}

  stop(): void {}
}
