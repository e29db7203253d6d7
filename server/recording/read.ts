import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { messageOf } from '@/lib/format/text';
import type { ClusterObservation, Observation } from '@/lib/observation';
import { clusterObservationSchema } from '@/lib/observation/cluster';
import { observationSchema } from '@/lib/observation/deployment';
import { refKey } from '@/lib/observation/ref';
import { StartupError } from '../startup-error';
import { applyChange, shiftTimes } from './delta';
import { FORMAT, type Header, headerSchema, LONGEST_LINE_BYTES, lineSchema, VERSION } from './format';

export type Frame = { at: number } & ({ deployment: Observation } | { cluster: ClusterObservation });
type Entry = { header: Header } | { frame: Frame } | { cutOff: true };

interface Contents {
  header: Header;
  frames: number;
  startAt: number;
  endAt: number;
  cutOff: boolean;
}

const NEWLINE = 10;

function checkLength(bytes: number): void {
  if (bytes > LONGEST_LINE_BYTES) throw new Error(`it is longer than the limit of ${LONGEST_LINE_BYTES / 2 ** 20} MB`);
}

/** Unlike `readline`, never holds more than the limit of one line. `ended` is false for a last line with no newline. */
async function* linesOf(path: string): AsyncGenerator<{ text: string; ended: boolean }> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of createReadStream(path)) {
    rest = Buffer.concat([rest, chunk]);
    for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
      checkLength(end);
      yield { text: rest.toString('utf8', 0, end).trim(), ended: true };
      rest = rest.subarray(end + 1);
    }
    checkLength(rest.length);
  }
  yield { text: rest.toString().trim(), ended: false };
}

/** Undefined for anything else. The parser's own message would quote the line. */
function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function parseHeader(json: unknown, path: string): Header {
  const { data } = z.object({ format: z.literal(FORMAT), version: z.number() }).safeParse(json);
  if (!data) throw new StartupError(`${path} is not a Rollcall recording. Give --replay a file that --record wrote.`);
  if (data.version > VERSION) {
    throw new StartupError(
      `${path} is in recording format ${data.version}, and this Rollcall reads up to ${VERSION}. Upgrade Rollcall to play it.`,
    );
  }
  return headerSchema.parse(json);
}

/** Each line is a change to the last about the same subject, so the parser must see them all, in order. */
function frameParser({ clusters }: Header, shiftMs: number): (json: unknown) => Frame {
  const last = new Map<string, unknown>();
  let latestAt = 0;
  return (json) => {
    if (json === undefined) throw new Error('it is not JSON');
    const { at, of, change } = lineSchema.parse(json);
    if (!clusters.includes(of.split('/')[0] ?? '')) {
      throw new Error('it is about a cluster that the first line does not name');
    }
    last.set(of, applyChange(last.get(of), change));
    // The recording machine's clock may have been set back.
    latestAt = Math.max(latestAt, at + shiftMs);
    const value = shiftMs === 0 ? last.get(of) : shiftTimes(last.get(of), shiftMs);
    const facts = clusters.includes(of)
      ? { cluster: clusterObservationSchema.parse(value) }
      : { deployment: observationSchema.parse(value) };
    const subject = facts.cluster ? facts.cluster.cluster : refKey(facts.deployment.ref);
    if (subject !== of) throw new Error('it holds facts about something else');
    return { at: latestAt, ...facts };
  };
}

function explain(error: unknown, path: string, line: number): StartupError {
  if (error instanceof StartupError) return error;
  if (error instanceof Error && 'syscall' in error) {
    return new StartupError(
      `Cannot read the recording ${path} (${error.message}). Give --replay a file that --record wrote.`,
    );
  }
  const [issue] = error instanceof z.ZodError ? error.issues : [];
  const reason = issue ? `${issue.path.join('.')}: ${issue.message}` : messageOf(error);
  return new StartupError(
    `Cannot play line ${line} of ${path}: ${reason}. Cut the file before that line to play the rest.`,
  );
}

async function* entriesOf(path: string, shiftMs: number): AsyncGenerator<Entry> {
  let line = 1;
  let parseFrame: ((json: unknown) => Frame) | null = null;
  try {
    for await (const { text, ended } of linesOf(path)) {
      const json = jsonOf(text);
      if (text !== '' && !parseFrame) {
        const header = parseHeader(json, path);
        parseFrame = frameParser(header, shiftMs);
        yield { header };
      } else if (text !== '' && parseFrame) {
        yield json === undefined && !ended ? { cutOff: true } : { frame: parseFrame(json) };
      }
      line++;
    }
  } catch (error) {
    throw explain(error, path, line);
  }
}

/** Reads the whole file, so that a bad one is refused before any of it plays. */
export async function inspect(path: string): Promise<Contents> {
  let header: Header | null = null;
  const contents = { frames: 0, startAt: 0, endAt: 0, cutOff: false };
  for await (const entry of entriesOf(path, 0)) {
    if ('header' in entry) header = entry.header;
    if ('cutOff' in entry) contents.cutOff = true;
    if ('frame' in entry) {
      contents.frames++;
      contents.startAt ||= entry.frame.at;
      contents.endAt = entry.frame.at;
    }
  }
  if (!header || contents.frames === 0) {
    throw new StartupError(`${path} holds no observation. Give --replay a file that --record wrote.`);
  }
  return { header, ...contents };
}

/** The first `count` frames: the file may still be growing. */
export async function* framesOf(path: string, count: number, shiftMs: number): AsyncGenerator<Frame> {
  let left = count;
  for await (const entry of entriesOf(path, shiftMs)) {
    if (!('frame' in entry)) continue;
    yield entry.frame;
    if (--left === 0) return;
  }
}
