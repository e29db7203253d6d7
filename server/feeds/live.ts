import type { Logger } from 'pino';
import type { Config } from '../config/config';
import { isOwnEvent } from '../kubernetes/event-manifest';
import { PlatformReader } from '../kubernetes/platform/reader';
import type { KubernetesSource } from '../kubernetes/source';
import type { Feed, OnChange } from '../monitor/feed';
import { Budgets } from '../temporal/budget';
import { TemporalSource } from '../temporal/source';
import { withCrashLogs } from './crash-logs';

/**
 * Makes the feed of a cluster, from its watches and its Connections' Temporal servers.
 * All that it makes share their budgets, which therefore outlive each of them.
 */
export function liveFeedMaker(
  config: Config,
  clusterCount: number,
  log: Logger,
): (kubernetes: KubernetesSource) => Feed {
  const budgets = new Budgets();
  return (kubernetes) => {
    const { cluster, context, server } = kubernetes;
    let notify: OnChange = () => undefined;
    const temporal = new TemporalSource({
      kubernetes,
      config,
      pollIntervalMs: config.settings.pollIntervalMs,
      budgets,
      dialsClusterLocal: clusterCount === 1,
      log,
      onChange: (namespace, name) => notify({ cluster, namespace, name }, 'reading'),
    });
    const platform = new PlatformReader(kubernetes, config.settings.pollIntervalMs);
    const feed: Feed = {
      cluster,
      start(listener) {
        notify = listener;
        kubernetes.start((namespace, name, isOwn) =>
          notify({ cluster, namespace, name }, isOwn ? 'object' : 'cluster'),
        );
        platform.start();
      },
      stop() {
        kubernetes.stop();
        temporal.stop();
      },
      covers: (namespace) => kubernetes.covers(namespace),
      observe(ref) {
        const seen = kubernetes.facts(ref.namespace, ref.name);
        // What we said is no evidence, and a warning about one version would be listed under the target too.
        const facts = { ...seen, events: seen.events.filter((event) => !isOwnEvent(event)) };
        return { ref, context, kubernetes: facts, temporal: temporal.facts(ref, facts.connection && facts.resource) };
      },
      observeCluster: () => ({
        cluster,
        context,
        server,
        watches: kubernetes.watches(),
        temporal: temporal.statuses(),
        platform: platform.facts(),
      }),
      follow: (ref, plan) => temporal.follow(ref, plan),
      forget: ({ namespace, name }) => kubernetes.forget(namespace, name),
    };
    return withCrashLogs(feed, kubernetes.api, config);
  };
}

export function liveFeeds(clusters: KubernetesSource[], config: Config, log: Logger): Feed[] {
  return clusters.map(liveFeedMaker(config, clusters.length, log));
}
