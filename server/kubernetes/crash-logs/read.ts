import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import { SECOND } from '@/lib/format/time';
import { lastWords, TAIL_LINES } from '@/lib/logs/last-words';
import type { CrashLog } from '@/lib/observation';
import type { CrashedRun } from '@/lib/scene/crashes';
import type { Api } from '../api';
import { Failure, toFailure } from '../failure';
import { instant, many, maybe, section, text } from '../parse/wire';

const LIMIT_BYTES = 256 * 1024;
/** A runtime splits lines at 16 KiB and `tailLines` counts the parts, so this many always fit. */
const FITTING_LINES = 15;
/** The API server would wait much longer for a node that is gone. */
const DEADLINES = { answerMs: 5 * SECOND, totalMs: 10 * SECOND };
const SIGKILLED = 137;

/** The kubelet sends its 200 before it opens the log. An error then comes as the body, with no newline. */
const kubeletError =
  /^(?:unable to retrieve container logs for|failed to (?:try resolving symlinks|open log file|tail \d+ lines|get parse function))[^\n]*$/;

const terminated = maybe(z.object({ exitCode: z.number(), reason: text, message: text, finishedAt: maybe(instant) }));
const statuses = many(
  z.object({ name: z.string(), state: section({ terminated }), lastState: section({ terminated }) }),
);
const podList = z.object({
  items: many(z.object({ status: section({ containerStatuses: statuses, initContainerStatuses: statuses }) })),
});

interface Ending extends NonNullable<z.infer<typeof terminated>> {
  /** False while the container is still `terminated`: `previous` would then give the run before this one. */
  isPrevious: boolean;
}

export interface CrashReading {
  run: CrashLog['run'];
  failure: Failure | null;
}

function podsPath({ namespace }: CrashedRun): string {
  return `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods`;
}

/** The watches keep no termination message. This is a list, which they have the permission for already. */
async function readEnding(api: Api, crash: CrashedRun): Promise<Ending> {
  const { items } = await api.get(podList, podsPath(crash), {
    fieldSelector: `metadata.name=${crash.pod}`,
    limit: '1',
  });
  const { state, lastState } =
    items
      .flatMap(({ status }) => [...status.containerStatuses, ...status.initContainerStatuses])
      .find(({ name }) => name === crash.container) ?? {};
  const exit = state?.terminated ?? lastState?.terminated;
  if (exit?.exitCode !== crash.exitCode) throw new Failure('not-found', 'That run is gone');
  return { ...exit, isPrevious: !state?.terminated };
}

async function readUpToLimit(response: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    chunks.push(chunk);
    if (size >= LIMIT_BYTES) break;
  }
  return Buffer.concat(chunks).subarray(0, LIMIT_BYTES);
}

async function readLog(api: Api, crash: CrashedRun, previous: boolean, tailLines = TAIL_LINES): Promise<string> {
  const path = `${podsPath(crash)}/${encodeURIComponent(crash.pod)}/log`;
  const limits = { tailLines: String(tailLines), limitBytes: String(LIMIT_BYTES) };
  const query = { container: crash.container, previous: String(previous), ...limits };
  const body = await api.read(path, query, DEADLINES, readUpToLimit);
  // `limitBytes` cuts off the end, which is the part that matters.
  if (body.length === LIMIT_BYTES && tailLines > FITTING_LINES) return readLog(api, crash, previous, FITTING_LINES);
  const log = body.toString();
  if (kubeletError.test(log)) throw new Failure('not-found', 'The node no longer has it');
  return log;
}

async function readLogOfRun(api: Api, crash: CrashedRun, { isPrevious }: Ending): Promise<string> {
  const log = await readLog(api, crash, isPrevious);
  // If the container has started again meanwhile, that may have been the log of its next run.
  const hasMovedOn = !isPrevious && (await readEnding(api, crash)).isPrevious;
  return hasMovedOn ? readLog(api, crash, true) : log;
}

function toRun(crash: CrashedRun, { exitCode, reason, message, finishedAt }: Ending, log: string): CrashLog['run'] {
  const words = lastWords(log, message ?? '', reason === 'OOMKilled' || exitCode === SIGKILLED);
  return { pod: crash.pod, finishedAt: finishedAt ?? crash.finishedAt, ...words };
}

/** Never rejects. Without the log, the termination message may still be had. */
export async function readCrash(api: Api, crash: CrashedRun): Promise<CrashReading> {
  let ending: Ending | undefined;
  try {
    ending = await readEnding(api, crash);
    return { run: toRun(crash, ending, await readLogOfRun(api, crash, ending)), failure: null };
  } catch (error) {
    return { run: ending?.message ? toRun(crash, ending, '') : null, failure: toFailure(error) };
  }
}
