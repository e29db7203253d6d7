import { addAbortSignal } from 'node:stream';
import { z } from 'zod';
import { SECOND } from '@/lib/format/time';
import { type Api, decode, type Query } from './api';
import { statusFailure } from './failure';
import { collectionPath, type Resource } from './resources';
import type { Timing } from './timing';

/** Which objects of a kind to watch. A null namespace means all. */
export interface Selection {
  namespace: string | null;
  fieldSelector: string | undefined;
}

/** Where a watch puts what it sees. */
export interface Sink {
  /** Returns the object's key, or null if it has no identity. */
  put(object: unknown): string | null;
  remove(object: unknown): void;
  /** Drops all that this watch has put, but for these keys. */
  keepOnly(keys: Set<string>): void;
}

export interface ListWatchOptions {
  api: Api;
  resource: Resource;
  selection: Selection;
  sink: Sink;
  timing: Timing;
}

const PAGE_SIZE = 250;

const page = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().nullish() }),
  items: z.array(z.unknown()).nullable(),
});
const watchEvent = z.object({ type: z.string(), object: z.unknown() });
const versioned = z.object({ metadata: z.object({ resourceVersion: z.string() }) });
const status = z.object({ code: z.number(), message: z.string().optional() }).catch({ code: 500 });

/** The two requests of Kubernetes' list and watch protocol. `Watch` decides when to make them. */
export class ListWatch {
  /** Where to resume. Null when we must list. */
  private resourceVersion: string | null = null;
  private readonly path: string;
  private readonly selectors: Query;

  constructor(
    private readonly options: ListWatchOptions,
    /** Once it is aborted, nothing more reaches the sink. */
    private readonly signal: AbortSignal,
    /** After a whole list, and after each event. */
    private readonly onHeard: () => void,
  ) {
    const { resource, selection } = options;
    this.path = collectionPath(resource, selection.namespace);
    this.selectors = { labelSelector: resource.labelSelector, fieldSelector: selection.fieldSelector };
  }

  get mustList(): boolean {
    return this.resourceVersion === null;
  }

  forgetPlace(): void {
    this.resourceVersion = null;
  }

  async list(): Promise<void> {
    const { api, sink } = this.options;
    const seen = new Set<string>();
    let next: string | undefined;
    let resourceVersion: string;
    do {
      const query = { ...this.selectors, limit: String(PAGE_SIZE), continue: next };
      const { metadata, items } = await api.get(page, this.path, query);
      this.signal.throwIfAborted();
      for (const item of items ?? []) seen.add(sink.put(item) ?? '');
      next = metadata.continue ?? undefined;
      resourceVersion = metadata.resourceVersion;
    } while (next);
    sink.keepOnly(seen);
    this.resourceVersion = resourceVersion;
    this.onHeard();
  }

  /** Resolves when the server ends the stream. */
  watch(onAccepted: () => void): Promise<void> {
    const { api, resource, timing } = this.options;
    const watchMs = resource.plural === 'events' ? timing.eventWatchMs : timing.watchMs;
    // A quiet watch and a dead connection look alike, so we ask for an end and expect it on time.
    const seconds = Math.ceil((watchMs * (0.7 + 0.3 * Math.random())) / SECOND);
    const deadlines = { answerMs: timing.answerMs, totalMs: seconds * SECOND + timing.answerMs };
    const query = {
      ...this.selectors,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.resourceVersion ?? undefined,
      timeoutSeconds: String(seconds),
    };
    return api.read(this.path, query, deadlines, async (response) => {
      this.signal.throwIfAborted();
      onAccepted();
      // Not `readline`, which would take the half line of a stream that was cut for an event.
      let rest = '';
      for await (const chunk of addAbortSignal(this.signal, response).setEncoding('utf8')) {
        this.signal.throwIfAborted();
        const lines = `${rest}${chunk}`.split('\n');
        rest = lines.pop() ?? '';
        for (const line of lines) if (line.trim()) this.apply(decode(watchEvent, line));
      }
    });
  }

  private apply({ type, object }: z.infer<typeof watchEvent>): void {
    if (type === 'ERROR') {
      const { code, message } = status.parse(object);
      throw statusFailure(code, message);
    }
    if (type === 'ADDED' || type === 'MODIFIED') this.options.sink.put(object);
    if (type === 'DELETED') this.options.sink.remove(object);
    this.resourceVersion = versioned.safeParse(object).data?.metadata.resourceVersion ?? this.resourceVersion;
    this.onHeard();
  }
}
