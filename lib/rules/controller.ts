import type { Advice, Clue, Hit, PlatformRule } from '../findings/rule';
import { listNames, named, say } from '../format/sentence';
import { kubectlIn } from '../format/shell';
import { list, plural } from '../format/text';
import type { ClusterObservation, Controller, PlatformFacts } from '../observation';
import {
  type ControllerVerdict,
  controllerKey,
  judgeControllers,
  type PodVerdict,
  WEBHOOK_SECRET,
} from '../platform/controllers';
import {
  adoptCrds,
  adoption,
  guide,
  installationOf,
  RELEASES_URL,
  restartController,
  upgradeCrds,
} from '../platform/installation';
import { crdViews } from '../platform/view';
import { seesControllers, unseenParts } from '../platform/visibility';
import { crdChartFloor, crdName, crdsChartFor } from '../releases/versions';
import { controllerGroup, crashOf } from '../scene/crashes';
import type { Finding } from '../views';
import { CONTROLLER_PODS } from './commands';

const UNAFFECTED = 'Workers keep polling, and routing stays as it is.';

function nameOf({ version }: Controller): string {
  return version ? `Controller ${version}` : 'The controller';
}

/** Undefined stands for every deployment of the cluster. */
function watchedBy({ temporal }: ClusterObservation, controller: Controller | undefined): string[] | undefined {
  const namespaces = controller?.watchNamespaces ?? [];
  if (namespaces.length === 0) return undefined;
  const all = new Set(temporal.flatMap(({ deployments }) => deployments));
  return [...all].filter((key) => namespaces.includes(key.split('/')[0] ?? '')).sort();
}

function frozenImpact({ controller: { watchNamespaces = [] } }: ControllerVerdict): string {
  return frozen(watchNamespaces.length > 0 ? ` in ${list(watchNamespaces)}` : '');
}

function frozen(where = ' that it writes'): string {
  return `Every status${where} is frozen: no rollout advances, and no version is created or removed. ${UNAFFECTED}`;
}

function podClue({ pod, status, trouble, crashed }: PodVerdict): Clue {
  const restarts = crashed ? `, after ${plural(crashed.restarts, 'restart')}` : '';
  return {
    text: say`Pod ${named(pod.name)} is ${status}${trouble ? say`: ${trouble}` : ' and not ready'}${restarts}.`,
    at: (crashed?.exit ?? crashed?.previousExit)?.finishedAt,
    atLabel: 'Last exit',
  };
}

function downSteps({ context }: ClusterObservation, { controller, pods }: ControllerVerdict): Advice[] {
  const [first] = pods;
  const kubectl = (...words: string[]): string => kubectlIn(context, controller.namespace, ...words);
  if (!first) return [{ text: 'See why it has no pod', command: kubectl('describe', 'deployment', controller.name) }];
  const { pod, crashed, lacksCertificate, status } = first;
  const describe = { text: 'Describe the pod', command: kubectl('describe', 'pods', '-l', CONTROLLER_PODS) };
  if (crashed) {
    const source = pods.every((each) => each.crashed) ? `deployment/${controller.name}` : pod.name;
    const logs = kubectl('logs', source, '-c', crashed.name, '--previous', '--tail=100');
    return [{ text: 'Read why it last stopped', command: logs }, describe];
  }
  const certificate = {
    text: say`Have cert-manager issue Secret ${named(WEBHOOK_SECRET)}, or create it yourself`,
    url: guide('upgrade.md#pod-stuck-in-containercreating'),
  };
  if (lacksCertificate) return [certificate, describe];
  const hint = say`Describe the pod. Without Secret ${named(WEBHOOK_SECRET)} it stays in ContainerCreating`;
  return [status === 'ContainerCreating' ? { ...describe, text: hint } : describe];
}

function downHit(observation: ClusterObservation, platform: PlatformFacts, verdict: ControllerVerdict): Hit {
  const { controller, pods, freezesStatuses, missingCrds } = verdict;
  const blind = unseenParts(observation, platform).pods;
  const [first] = pods;
  const lacksCrds = missingCrds.length > 0;
  const trouble =
    lacksCrds && first?.crashed ? say`it crash-loops without ${listNames(missingCrds, 6)}` : first?.trouble;
  // A card puts its lead's steps after only the first of its cause's, which would split the order that matters.
  const mend = lacksCrds ? missingHit(observation, platform, verdict).nextSteps : [];
  const noPods = blind
    ? `Its pods are unknown. ${blind}`
    : 'It has no pod: it is scaled to zero, or cannot create one.';
  return {
    instance: controllerKey(controller),
    severity: freezesStatuses ? 'critical' : 'warning',
    controllerDown: freezesStatuses,
    summary: say`${nameOf(controller)} in ${named(controller.namespace)} has no ready pod${trouble ? say`: ${trouble}` : ''}`,
    impact: freezesStatuses ? frozenImpact(verdict) : 'Another controller watches its namespaces, and is running.',
    crash: first?.crashed && crashOf(observation.crashLogs, controllerGroup(first.pod), first.crashed),
    evidence: pods.length > 0 ? pods.slice(0, 3).map(podClue) : [{ text: noPods }],
    nextSteps: [...mend, ...downSteps(observation, verdict)],
    affects: freezesStatuses ? watchedBy(observation, controller) : [],
    // Its log can name anything that it watches.
    namespaces: controller.watchNamespaces?.length ? [controller.namespace, ...controller.watchNamespaces] : undefined,
    outline: { summary: `${nameOf(controller)} has no ready pod`, impact: frozen() },
  };
}

const controllerDown: PlatformRule = {
  id: 'ControllerDown',
  group: 'Platform',
  title: 'Controller down',
  severity: 'critical',
  severityNote: 'critical; warning when another controller watches the same namespaces',
  firesWhen: 'A Deployment of the controller has no ready pod, or only pods that keep crashing.',
  meaning: `Every status is frozen at its last value, however healthy it looks, and no rollout advances. ${UNAFFECTED}`,
  mend: `Mend what the finding names. A pod that stays in ContainerCreating usually lacks Secret ${WEBHOOK_SECRET}.`,
  family: 'Controller',
  held: true,
  canDisprove: (observation) => seesControllers(observation) && observation.platform?.pods.coverage !== 'loading',
  check(observation, now) {
    const { platform } = observation;
    const down = judgeControllers(observation, now).filter(({ state }) => state === 'down');
    return platform ? down.map((verdict) => downHit(observation, platform, verdict)) : [];
  },
};

function missingImpact(verdict: ControllerVerdict): string {
  const { controller, pods, state } = verdict;
  if (state === 'down') return verdict.freezesStatuses ? frozenImpact(verdict) : `It cannot run. ${UNAFFECTED}`;
  const older = pods.find(({ working, version }) => working && version !== controller.version)?.version;
  return older
    ? `Its new pods cannot run, so the upgrade is stuck. Pods of ${older} still do the work.`
    : `A pod may still be ready, but none can start and keep running. ${UNAFFECTED}`;
}

function missingHit(observation: ClusterObservation, platform: PlatformFacts, verdict: ControllerVerdict): Hit {
  const { controller, missingCrds } = verdict;
  const { served, definitions } = platform;
  const installation = installationOf(
    { context: observation.context, crds: crdViews(platform, [verdict]) },
    controller,
  );
  const chart = crdsChartFor(platform.controllers, crdChartFloor(served.items, definitions.items));
  const adopts = installation.strayCrds.length > 0;
  const crds = `${adopts ? 'label the existing CRDs for Helm, then ' : ''}install the CRDs chart${chart ? ` ${chart}` : ''}`;
  const what = say`the ${listNames(missingCrds, 6)} ${missingCrds.length === 1 ? 'CRD, which is' : 'CRDs, which are'}`;
  return {
    instance: controllerKey(controller),
    summary: say`${nameOf(controller)} needs ${what} not installed: ${crds}, and only then start the controller`,
    impact: missingImpact(verdict),
    evidence: [{ text: say`The API server does not serve ${listNames(missingCrds.map(crdName), 6)}.` }],
    nextSteps: [
      ...(adopts
        ? [{ text: adoption(definitions.coverage === 'synced'), command: adoptCrds(installation).join(' && ') }]
        : []),
      chart
        ? { text: 'Install the CRDs chart', command: upgradeCrds(installation, chart) }
        : {
            text: `Install the CRDs chart at the version of the ${platform.controllers.length > 1 ? 'newest ' : ''}controller's chart`,
            url: RELEASES_URL,
          },
      { text: 'Restart the controller, to skip its back-off', command: restartController(installation) },
    ],
    affects: watchedBy(observation, controller),
    outline: {
      summary: say`${nameOf(controller)} needs ${what} not installed`.text,
      impact: `Its new pods cannot run. ${UNAFFECTED}`,
    },
  };
}

const crdMissing: PlatformRule = {
  id: 'CrdMissing',
  group: 'Platform',
  title: 'CRD missing',
  severity: 'critical',
  firesWhen: "The controller's version needs a CRD that the cluster does not serve.",
  meaning:
    'The controller was upgraded before its CRDs. Its pods exit with "no matches for kind", and write nothing, so old statuses still look healthy.',
  mend: 'In this order: label the existing CRDs for Helm, install the CRDs chart, then upgrade or restart the controller.',
  explains: ['ControllerDown'],
  family: 'Controller',
  canDisprove: (observation) => seesControllers(observation) && observation.platform?.served.coverage === 'synced',
  check(observation, now) {
    const { platform } = observation;
    const lacking = judgeControllers(observation, now).filter(({ missingCrds }) => missingCrds.length > 0);
    return platform ? lacking.map((verdict) => missingHit(observation, platform, verdict)) : [];
  },
};

const webhookUntrusted: PlatformRule = {
  id: 'WebhookUntrusted',
  group: 'Platform',
  title: 'Webhook untrusted',
  severity: 'warning',
  firesWhen: "The controller's admission webhook has no CA bundle.",
  meaning: 'The API server cannot verify the webhook, so it refuses changes to the resources that the webhook checks.',
  mend: "Get cert-manager's CA injector running, or with a certificate of your own, set the chart's certmanager.caBundle.",
  held: true,
  canDisprove: ({ platform }) => platform?.webhooks.coverage === 'synced',
  check(observation) {
    const { platform, context } = observation;
    if (platform?.webhooks.coverage !== 'synced') return [];
    const untrusted = platform.webhooks.items.filter(({ hasCaBundle }) => !hasCaBundle);
    return untrusted.map(({ name, namespace, resources, failsClosed, caFrom }) => ({
      instance: name,
      sharedCause: namespace,
      summary: say`The controller's webhook ${named(name)} has no CA bundle: CA injection has not run`,
      impact: say`Changes to ${resources.length > 0 ? listNames(resources) : 'its resources'} ${failsClosed ? 'will be refused' : 'go unchecked'}. ${UNAFFECTED}`,
      evidence: [
        {
          text: caFrom
            ? say`cert-manager should inject it from Certificate ${named(caFrom)}.`
            : 'It has no inject-ca-from annotation.',
        },
      ],
      nextSteps: [
        {
          text: caFrom
            ? "Check that the Certificate is issued and cert-manager's CA injector runs, until this shows a caBundle"
            : "Set the chart's certmanager.caBundle or certmanager.enabled, until this shows a caBundle",
          command: kubectlIn(context, null, 'get', 'validatingwebhookconfiguration', name, '-o', 'yaml'),
        },
      ],
      outline: {
        summary: "The controller's webhook has no CA bundle",
        impact: `Changes to the resources that it checks ${failsClosed ? 'will be refused' : 'go unchecked'}. ${UNAFFECTED}`,
      },
      affects: watchedBy(
        observation,
        platform.controllers.find((controller) => controller.namespace === namespace),
      ),
    }));
  },
};

export const controllerRules: PlatformRule[] = [controllerDown, crdMissing, webhookUntrusted];

/** Ties a controller that is down to the CRDs that it lacks. */
export function explainControllerDown(findings: Finding[]): Finding[] {
  return findings.map((finding) => {
    if (finding.rule !== controllerDown.id) return finding;
    const lacksCrds = findings.some(({ rule, cards }) => rule === crdMissing.id && cards[0] === finding.cards[0]);
    return { ...finding, explainedBy: lacksCrds ? [crdMissing.id] : [] };
  });
}
