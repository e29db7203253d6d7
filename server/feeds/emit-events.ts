import type { Logger } from 'pino';
import { RECENT_MS, recentTransitions, type Transition } from '@/lib/alerts/transitions';
import type { Assessment } from '@/lib/assess';
import { SECOND } from '@/lib/format/time';
import { isWebUrl } from '@/lib/links/urls';
import type { ProblemKind } from '@/lib/observation';
import { type DeploymentRef, refKey, refOf } from '@/lib/observation/ref';
import type { Config } from '../config/config';
import { linkBaseOf } from '../http/site';
import type { Api } from '../kubernetes/api';
import { eventManifest } from '../kubernetes/event-manifest';
import { type Failure, toFailure } from '../kubernetes/failure';
import type { Feed } from '../monitor/feed';

const RETRY_MS = 30 * SECOND;
const ALREADY_EXISTS = 409;

type EventsConfig = Pick<Config, 'emitEvents' | 'publicUrl' | 'host' | 'port'>;

/** Writes one Event at a time, in the background, so that no verdict waits for it. */
class Announcer {
  /** When each transition that we have taken up may be taken up again. */
  private readonly heldUntil = new Map<string, number>();
  /** The failures that are in the log, and where each happened. */
  private readonly logged = new Map<ProblemKind, string>();
  private sweptAt = -Infinity;
  private writes = Promise.resolve();

  constructor(
    private readonly feed: Feed,
    private readonly api: Pick<Api, 'create' | 'signal'>,
    private readonly linkBase: string,
    private readonly log: Logger,
  ) {}

  hear(assessment: Assessment): void {
    const ref = refOf(assessment.view);
    const now = Date.parse(assessment.view.assessedAt);
    this.sweep(now);
    for (const transition of recentTransitions(assessment)) {
      const key = `${refKey(ref)}/${transition.key}`;
      if ((this.heldUntil.get(key) ?? 0) > now) continue;
      this.heldUntil.set(key, now + RECENT_MS);
      this.writes = this.writes.then(async () => {
        if (!(await this.write(ref, transition))) this.heldUntil.set(key, now + RETRY_MS);
      });
    }
  }

  /** Seldom, since an outage of the whole fleet holds thousands. */
  private sweep(now: number): void {
    if (Math.abs(now - this.sweptAt) < RETRY_MS) return;
    this.sweptAt = now;
    for (const [key, until] of this.heldUntil) if (until <= now) this.heldUntil.delete(key);
  }

  /** Never rejects. False when it is worth another try. */
  private async write(ref: DeploymentRef, transition: Transition): Promise<boolean> {
    if (this.api.signal.aborted) return false;
    try {
      const { resource } = this.feed.observe(ref).kubernetes;
      if (!resource) return false;
      // It happened to an earlier resource of the same name.
      if (transition.at < resource.createdAt) return true;
      const path = `/api/v1/namespaces/${encodeURIComponent(ref.namespace)}/events`;
      await this.api.create(path, eventManifest(ref, resource, transition, this.linkBase));
      for (const [kind, namespace] of this.logged) if (namespace === ref.namespace) this.logged.delete(kind);
      return true;
    } catch (error) {
      const failure = toFailure(error);
      if (failure.status === ALREADY_EXISTS) return true;
      this.complain(ref, failure);
      return false;
    }
  }

  private complain({ cluster, namespace }: DeploymentRef, { kind, message }: Failure): void {
    if (this.logged.has(kind) || this.api.signal.aborted) return;
    this.logged.set(kind, namespace);
    this.log.warn(
      `Cannot write an Event in ${cluster}/${namespace}: ${message}. ` +
        '--emit-events needs the verb "create" on "events" there. Verdicts are not affected',
    );
  }
}

/** With `--emit-events`, puts a Kubernetes Event on a WorkerDeployment for each of its transitions. */
export function withEvents(feed: Feed, api: Pick<Api, 'create' | 'signal'>, config: EventsConfig, log: Logger): Feed {
  if (!config.emitEvents) return feed;
  const linkBase = linkBaseOf(config);
  if (!isWebUrl(linkBase)) log.warn(`Events in ${feed.cluster} will hold a path, not a link. Set --public-url`);
  const announcer = new Announcer(feed, api, linkBase, log);
  return {
    ...feed,
    announce(assessment) {
      feed.announce?.(assessment);
      announcer.hear(assessment);
    },
  };
}
