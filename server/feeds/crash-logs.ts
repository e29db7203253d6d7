import { type DeploymentRef, refKey } from '@/lib/observation/ref';
import { controllerGroup, crashedRuns } from '@/lib/scene/crashes';
import type { Config } from '../config/config';
import type { Api } from '../kubernetes/api';
import { CrashLogReader } from '../kubernetes/crash-logs/reader';
import type { Feed } from '../monitor/feed';

/** With `--crash-logs`, adds to each observation what its crashed containers wrote last. */
export function withCrashLogs(feed: Feed, api: Api, config: Pick<Config, 'crashLogs' | 'settings'>): Feed {
  if (!config.crashLogs) return feed;
  const { startupGraceMs } = config.settings;
  const reader = new CrashLogReader(api);
  let notify: (ref: DeploymentRef) => void = () => undefined;
  return {
    ...feed,
    start(onChange) {
      notify = onChange;
      feed.start(onChange);
    },
    observe(ref) {
      const observation = feed.observe(ref);
      const { kubernetes } = observation;
      const runs = kubernetes.pods.flatMap((pod) =>
        crashedRuns(pod, ref.namespace, pod.buildId, startupGraceMs, Date.now()),
      );
      const crashLogs = reader.logs(refKey(ref), runs, () => notify(ref));
      return { ...observation, kubernetes: { ...kubernetes, crashLogs } };
    },
    observeCluster() {
      const observation = feed.observeCluster();
      const runs = (observation.platform?.pods.items ?? []).flatMap((pod) =>
        crashedRuns(pod, pod.namespace, controllerGroup(pod), startupGraceMs, Date.now()),
      );
      // Every pass observes the cluster, so nobody need be told.
      const crashLogs = reader.logs(feed.cluster, runs, () => undefined);
      return { ...observation, crashLogs };
    },
  };
}
