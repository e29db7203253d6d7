import { appendFileSync, closeSync, fstatSync, openSync } from 'node:fs';
import type { Logger } from 'pino';
import { messageOf } from '@/lib/format/text';
import { SECOND } from '@/lib/format/time';
import type { ClusterObservation } from '@/lib/observation';
import { refKey } from '@/lib/observation/ref';
import type { Settings } from '@/lib/settings/settings';
import type { Feed } from '../monitor/feed';
import { StartupError } from '../startup-error';
import { changeBetween } from './delta';
import { FORMAT, type Header, LONGEST_LINE_BYTES, VERSION } from './format';

/** A cluster gets a line this often, so that a replay's clock runs on when nothing happens. */
const BEAT_MS = 2 * SECOND;

function statesOf({ watches, temporal, platform }: ClusterObservation): string {
  return JSON.stringify([
    watches.map(({ coverage }) => coverage),
    temporal.map(({ key, problem }) => [key, problem?.kind]),
    platform?.controllers,
    platform?.served.items,
  ]);
}

/** Writes every observation that the monitor takes from a feed. A fault here never stops the monitor. */
export class Recorder {
  private file: number | null;
  private header: Header | null;
  private readonly last = new Map<string, unknown>();

  constructor(
    private readonly path: string,
    clusters: string[],
    { pollIntervalMs, pollerTimeoutMs, startupGraceMs, holdTimeMs, ignoreTaskQueues }: Settings,
    private readonly log: Logger,
  ) {
    try {
      this.file = openSync(path, 'a', 0o600);
    } catch (error) {
      throw new StartupError(
        `Cannot write the recording ${path} (${messageOf(error)}). Give --record a file in a writable folder.`,
      );
    }
    if (fstatSync(this.file).size > 0) {
      this.close();
      throw new StartupError(`${path} exists, and is left as it is. Move it away, or give --record another file.`);
    }
    // Written with the first observation, so that a start that fails leaves nothing in the way of the next.
    const settings = { pollIntervalMs, pollerTimeoutMs, startupGraceMs, holdTimeMs, ignoreTaskQueues };
    this.header = { format: FORMAT, version: VERSION, clusters, settings };
  }

  tap(feed: Feed): Feed {
    let beat = { at: 0, states: '' };
    return {
      ...feed,
      observe: (ref) => {
        const observation = feed.observe(ref);
        this.note(refKey(ref), observation, false);
        return observation;
      },
      forget: (ref) => {
        feed.forget?.(ref);
        this.last.delete(refKey(ref));
      },
      observeCluster: () => {
        const observation = feed.observeCluster();
        const states = statesOf(observation);
        if (states !== beat.states || Date.now() - beat.at >= BEAT_MS) {
          beat = { at: Date.now(), states };
          this.note(feed.cluster, observation, true);
        }
        return observation;
      },
    };
  }

  close(): void {
    if (this.file !== null) closeSync(this.file);
    this.file = null;
  }

  private note(of: string, observation: unknown, always: boolean): void {
    if (this.file === null) return;
    const change = changeBetween(this.last.get(of), observation);
    if (change === undefined && !always) return;
    this.last.set(of, observation);
    const line = JSON.stringify({ at: Date.now(), of, change });
    try {
      if (Buffer.byteLength(line) > LONGEST_LINE_BYTES) throw new Error(`one observation of ${of} is too large`);
      appendFileSync(this.file, `${this.header ? `${JSON.stringify(this.header)}\n` : ''}${line}\n`);
      this.header = null;
    } catch (error) {
      this.log.error(`The recording ${this.path} ends here: ${messageOf(error)}`);
      this.close();
    }
  }
}
