import type { Assessment } from '@/lib/assess';
import type { Memory } from '@/lib/assess/memory';
import type { TrackedFinding } from '@/lib/findings/track';
import type { KeyedEvent } from '@/lib/history/event';
import { type DeploymentRef, refKey } from '@/lib/ref';
import type { DeploymentChange, Store } from '../store/store';

/** A reading that confirms the routing is no reason to write. */
function gistOf(memory: Memory): string {
  return JSON.stringify({ ...memory, routing: memory.routing && { ...memory.routing, asOfAt: 0 } });
}

/** Collects what changed and writes it in one transaction. What cannot be written is kept for the next try. */
export class Journal {
  private readonly pending = new Map<string, DeploymentChange>();
  private readonly pendingFindings = new Map<string, TrackedFinding[]>();
  private readonly gists = new Map<string, string>();

  constructor(
    private readonly store: Store,
    private readonly clusters: string[],
    private readonly startedAt: number,
  ) {}

  noteEvents(ref: DeploymentRef, events: KeyedEvent[]): DeploymentChange {
    const change = this.pending.get(refKey(ref)) ?? { ref, memory: null, events: [] };
    change.events.push(...events);
    this.pending.set(refKey(ref), change);
    return change;
  }

  noteAssessment(ref: DeploymentRef, { memory, events }: Assessment): void {
    const change = this.noteEvents(ref, events);
    if (this.isNew(refKey(ref), gistOf(memory))) change.memory = memory;
  }

  noteCluster(cluster: string, findings: TrackedFinding[]): void {
    if (this.isNew(cluster, JSON.stringify(findings))) this.pendingFindings.set(cluster, findings);
  }

  /** Also records that we were running up to `endedAt`. Nothing may be noted until it settles. */
  async commit(endedAt: number): Promise<void> {
    const run = { startedAt: this.startedAt, endedAt };
    const clusters = this.clusters.map((cluster) => ({
      cluster,
      findings: this.pendingFindings.get(cluster) ?? null,
      run,
    }));
    await this.store.save([...this.pending.values()], clusters);
    this.pending.clear();
    this.pendingFindings.clear();
  }

  private isNew(key: string, gist: string): boolean {
    const isNew = this.gists.get(key) !== gist;
    this.gists.set(key, gist);
    return isNew;
  }
}
