import { writeFileSync } from 'node:fs';
import { assess } from '@/lib/assess';
import { SECOND } from '@/lib/format/time';
import type { ClusterObservation, Observation } from '@/lib/observation';
import { type DeploymentRef, refKey } from '@/lib/observation/ref';
import { defaultSettings } from '@/lib/settings/settings';
import { World } from '@/lib/testing/world';
import { changeBetween } from '@/server/recording/delta';
import { FORMAT, VERSION } from '@/server/recording/format';

/** Short of the pause that a replay takes for a suspended process. */
const BEAT_MS = 12 * SECOND;
const BURST_MS = 50;

/** A recording of simulated worlds, for states that would take the lab hours or a large machine. */
export class Recording {
  private readonly frames: { at: number; of: string; json: string }[] = [];
  private readonly clusters = new Set<string>();

  /** A world whose every observation is recorded. */
  world(ref: DeploymentRef, startAt: number): World {
    const world = new World({}, ref);
    world.now = startAt;
    world.judge = (observation, memory, settings, now) => {
      this.note(now, observation);
      return assess(observation, memory, settings, now);
    };
    return world;
  }

  note(at: number, observation: Observation): void {
    const frame = { at, of: refKey(observation.ref), json: JSON.stringify(observation) };
    // Only the last of a burst, which makes a replay several times shorter.
    const before = this.frames.at(-1);
    if (before?.of === frame.of && at - before.at < BURST_MS) this.frames.pop();
    this.frames.push(frame);
  }

  /** Rollcall counts as not running outside such stretches. */
  watch(from: number, to: number, observe: (at: number) => ClusterObservation): void {
    for (let beat = from; beat < to + BEAT_MS; beat += BEAT_MS) {
      const at = Math.min(beat, to);
      const observation = observe(at);
      this.clusters.add(observation.cluster);
      this.frames.push({ at, of: observation.cluster, json: JSON.stringify(observation) });
    }
  }

  write(path: string): string {
    const last = new Map<string, unknown>();
    const lines = this.frames
      .toSorted((a, b) => a.at - b.at)
      .map(({ at, of, json }) => {
        const before = last.get(of);
        last.set(of, JSON.parse(json));
        return { at, of, change: changeBetween(before, last.get(of)) };
      });
    const header = { format: FORMAT, version: VERSION, clusters: [...this.clusters], settings: defaultSettings };
    writeFileSync(path, [header, ...lines].map((line) => `${JSON.stringify(line)}\n`).join(''));
    return path;
  }
}
