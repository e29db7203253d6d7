import { createHash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '@/lib/format/text';
import { SECOND } from '@/lib/format/time';
import { audienceOf, clusterState } from '@/lib/notify/audience';
import { afterTry, resumed } from '@/lib/notify/delivery';
import { emptyOutbox } from '@/lib/notify/outbox';
import { type Pace, paceOf } from '@/lib/notify/pace';
import { plan, type WebhookState } from '@/lib/notify/plan';
import { webhookView } from '@/lib/notify/view';
import type { Settings } from '@/lib/settings/settings';
import type { WebhookView } from '@/lib/views';
import type { Webhook } from '../config/notify';
import { Repeater } from '../monitor/repeater';
import { settlesWithin } from '../monitor/timeout';
import type { ViewCache } from '../monitor/view-cache';
import { deleteOutboxes, readOutboxes, writeOutboxes } from '../store/outboxes';
import type { Db } from '../store/schema';
import { post } from './post';

/** It is also the pace of one webhook's messages, and Slack takes one a second. */
const TICK_MS = SECOND;
/** At a stop, for an answer that is on its way, and again for storing it. */
const STOP_MS = SECOND;

/** What `notify` needs of the settings. */
export interface Notify {
  webhooks: Webhook[];
  linkBase: string;
  /** By default, from the settings. */
  pace?: Pace;
}

export interface NotifierOptions extends Notify {
  cluster: string;
  views: ViewCache;
  /** On PostgreSQL, the session that holds the cluster's lock. It throws when there is none. */
  db(): Db;
  /** Another replica may take over, so nothing is sent that is not stored. */
  isShared: boolean;
  settings: Settings;
  log: Logger;
  now?(): number;
  answerMs?: number;
}

interface Channel {
  id: string;
  entry: number;
  webhook: Webhook;
  state: WebhookState;
  posting: Promise<void> | null;
}

/** It outlasts a change of order, of filters or of a file's content, and does not give the URL away. */
function idsOf(webhooks: Webhook[]): string[] {
  const digests = webhooks.map(({ url, urlFile }) =>
    createHash('sha256')
      .update(url ?? urlFile ?? '')
      .digest('hex'),
  );
  return digests.map(
    (digest, index) => `${digest.slice(0, 12)}-${digests.slice(0, index).filter((each) => each === digest).length}`,
  );
}

/** Tells one cluster's news to every webhook. It only reads what the monitor shows, and the monitor never waits for it. */
export class Notifier {
  private channels: Channel[] | null = null;
  private startedAt = 0;
  private plannedAt = -Infinity;
  private stored = '';
  private unstoredSince: number | null = null;
  private saving = Promise.resolve(true);
  private fault: string | null = null;
  private readonly now: () => number;
  private readonly stopping = new AbortController();
  private readonly ticks = new Repeater(async () => {
    await this.tick();
    return TICK_MS;
  });

  constructor(private readonly options: NotifierOptions) {
    this.now = options.now ?? Date.now;
  }

  start(): this {
    this.ticks.runWithin(0);
    return this;
  }

  /** Never rejects, and waits for no webhook. */
  async tick(): Promise<void> {
    try {
      this.channels ??= await this.load();
      if (this.channels.length > 0) await this.deliver(this.channels, await this.plan(this.channels));
      this.fault = null;
    } catch (error) {
      if (messageOf(error) !== this.fault) this.options.log.error({ err: error }, 'Cannot prepare chat messages');
      this.fault = messageOf(error);
    }
  }

  /** Waits for the tries that are under way, and for storing how they went. */
  async posted(): Promise<void> {
    await Promise.all((this.channels ?? []).map(({ posting }) => posting));
    await this.saving;
  }

  async stop(): Promise<void> {
    await settlesWithin(
      this.ticks.stop().then(() => this.posted()),
      STOP_MS,
    );
    this.stopping.abort();
    await settlesWithin(this.posted(), STOP_MS);
  }

  private async load(): Promise<Channel[]> {
    const { cluster, webhooks, views, db, log } = this.options;
    const stored = await readOutboxes(db(), cluster);
    if (!stored) log.error(`What the webhooks were told of ${cluster} is damaged, so open problems are told again`);
    if (webhooks.length === 0) {
      views.postWebhooks(cluster, []);
      // Webhooks that come back one day must not get the news of today.
      if (!stored || Object.keys(stored).length > 0) await deleteOutboxes(db(), cluster);
    }
    const now = this.now();
    const ids = idsOf(webhooks);
    this.startedAt = now;
    return webhooks.map((webhook, index) => {
      const id = ids[index] ?? '';
      const outbox = resumed(stored?.[id] ?? emptyOutbox(now), now);
      return { id, entry: index + 1, webhook, state: { outbox, cards: new Map(), rollouts: new Map() }, posting: null };
    });
  }

  /** Not at every tick, since it reads the whole fleet. Returns whether it did. */
  private async plan(channels: Channel[]): Promise<boolean> {
    const { cluster, views, settings, linkBase, pace = paceOf(settings) } = this.options;
    const platform = views.platformFindings(cluster);
    const now = this.now();
    if (!platform || Math.abs(now - this.plannedAt) < pace.quietMs / 4) return false;
    this.plannedAt = now;
    const shown = clusterState(cluster, views.listed(cluster), platform);
    const planning = { pace, startedAt: this.startedAt, linkBase, now };
    for (const channel of channels) {
      // So that a verdict waits for one webhook's plan at most, however many there are.
      await setImmediate();
      const { dropped } = channel.state.outbox;
      channel.state = plan(channel.state, { ...planning, audience: audienceOf(shown, channel.webhook) });
      if (channel.state.outbox.dropped > dropped) this.warn(channel, 'has a full queue, and loses its oldest messages');
    }
    return true;
  }

  private async deliver(channels: Channel[], hasPlanned: boolean): Promise<void> {
    const { isShared } = this.options;
    const now = this.now();
    const due = channels.filter(
      ({ posting, state: { outbox } }) => !posting && outbox.queue[0] && outbox.notBeforeAt <= now,
    );
    if (!hasPlanned && due.length === 0) return;
    for (const { state } of due) state.outbox = { ...state.outbox, sending: true };
    const maySend = ((await this.save()) || !isShared) && !this.stopping.signal.aborted;
    for (const channel of due) {
      if (maySend) channel.posting = this.send(channel);
      else channel.state.outbox = { ...channel.state.outbox, sending: false };
    }
    // A successor would take them for sent.
    if (!maySend && due.length > 0) await this.save();
  }

  private async send(channel: Channel): Promise<void> {
    const { log, answerMs } = this.options;
    const [message] = channel.state.outbox.queue;
    const failure = message ? await post(channel.webhook, message, { signal: this.stopping.signal, answerMs }) : null;
    const before = channel.state.outbox;
    const after = afterTry(before, failure, this.now());
    channel.state.outbox = after;
    if (after.dropped > before.dropped) this.warn(channel, `has lost a message. ${failure?.reason}`);
    else if (failure && failure.reason !== before.failure?.reason) this.warn(channel, `is failing. ${failure.reason}`);
    else if (!failure && before.failure) log.info(`Webhook ${channel.entry} takes messages again`);
    await this.save();
    channel.posting = null;
  }

  private warn({ entry }: Channel, what: string): void {
    this.options.log.warn(`Webhook ${entry} ${what}`);
  }

  /** One at a time, so that an older state never replaces a newer one. Returns whether the present one is stored. */
  private save(): Promise<boolean> {
    this.saving = this.saving.then(async () => {
      const { cluster, views, db, isShared } = this.options;
      const channels = this.channels ?? [];
      const state = JSON.stringify(Object.fromEntries(channels.map(({ id, state }) => [id, state.outbox])));
      try {
        if (state !== this.stored) await writeOutboxes(db(), cluster, state, this.show(null));
        this.stored = state;
        this.unstoredSince = null;
      } catch {
        // The monitor meets the same fault, and reports it. The write may have been made all the same.
        this.stored = '';
        this.unstoredSince ??= this.now();
      }
      views.postWebhooks(cluster, this.show(isShared ? this.unstoredSince : null));
      return this.unstoredSince === null;
    });
    return this.saving;
  }

  private show(heldSince: number | null): WebhookView[] {
    const { cluster } = this.options;
    return (this.channels ?? []).map(({ entry, webhook, state }) =>
      webhookView({ cluster, entry }, webhook, state.outbox, heldSince),
    );
  }
}
