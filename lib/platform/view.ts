import { toSentence } from '../format/sentence';
import { iso } from '../format/time';
import type { ClusterObservation, PlatformFacts } from '../observation';
import { crdKinds } from '../releases/releases';
import { crdChartFloor, crdName, neededCrds, needsOf } from '../releases/versions';
import type { ClusterView, ControllerView } from '../views';
import { type ControllerVerdict, isLeftover, judgeControllers } from './controllers';
import { unseenParts } from './visibility';

const MOST_PODS = 10;

function controllerView(verdict: ControllerVerdict, { certManager }: PlatformFacts): ControllerView {
  const { controller, state, freezesStatuses, pods, missingCrds } = verdict;
  const { namespace, name, release, version, watchNamespaces = null } = controller;
  return {
    namespace,
    name,
    release,
    version,
    state,
    freezesStatuses,
    watchNamespaces,
    pods: pods.slice(0, MOST_PODS).map(({ pod, version, working, status, trouble }) => ({
      name: pod.name,
      version,
      ready: working,
      status,
      trouble: trouble && toSentence(trouble).text,
      restarts: pod.containers.reduce((sum, { restarts }) => sum + restarts, 0),
      createdAt: iso(pod.createdAt),
    })),
    missingCrds,
    certManagerSubchart:
      certManager.coverage === 'synced'
        ? certManager.items.some((each) => release && each.release === release && each.namespace === namespace)
        : null,
  };
}

export function crdViews({ served, definitions }: PlatformFacts, verdicts: ControllerVerdict[]): ClusterView['crds'] {
  const controllers = verdicts.flatMap((verdict) => (isLeftover(verdict) ? [] : verdict.controller));
  const needs = controllers.map(({ version, watchNamespaces }) => neededCrds(version, watchNamespaces));
  const knowsNeeds =
    needs.length > 0 && !needs.includes(null) && !controllers.some(({ version }) => needsOf(version)?.unconfirmed);
  return crdKinds.map((kind) => ({
    kind,
    served: served.coverage === 'synced' ? served.items.includes(crdName(kind)) : null,
    needed: needs.some((kinds) => kinds?.includes(kind)) || (knowsNeeds ? false : null),
    helmRelease: definitions.items.find(({ name }) => name === crdName(kind))?.helmRelease ?? null,
  }));
}

/** Its CRD tells whether it is installed, even where we may not look for its operator. */
function isKedaInstalled({ watches }: ClusterObservation, { keda }: PlatformFacts): boolean | null {
  const coverages = watches.filter(({ kind }) => kind === 'scaledObjects').map(({ coverage }) => coverage);
  if (coverages.includes('synced') || keda.items.length > 0) return true;
  return coverages.includes('absent') ? false : null;
}

export function clusterView(observation: ClusterObservation, platform: PlatformFacts, now: number): ClusterView {
  const { served, definitions, webhooks, keda, certManager } = platform;
  const verdicts = judgeControllers(observation, now);
  return {
    cluster: observation.cluster,
    context: observation.context,
    controllers: verdicts.map((verdict) => controllerView(verdict, platform)),
    crds: crdViews(platform, verdicts),
    crdChartFloor: crdChartFloor(served.items, definitions.items),
    webhooks: webhooks.items.map(({ name, hasCaBundle }) => ({ name, hasCaBundle })),
    keda: { installed: isKedaInstalled(observation, platform), version: keda.items[0]?.version ?? null },
    certManager: {
      installed: certManager.coverage === 'synced' ? certManager.items.length > 0 : null,
      version: certManager.items[0]?.version ?? null,
    },
    unseen: unseenParts(observation, platform),
  };
}
