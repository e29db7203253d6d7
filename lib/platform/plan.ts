import { toSentence } from '../format/sentence';
import { list, plural } from '../format/text';
import { type Release, releases } from '../releases/releases';
import { compareVersions, namedRelease, releaseOf } from '../releases/versions';
import type { ClusterView, ControllerView, UpgradePlan } from '../views';
import { controllerKey, isLeftover } from './controllers';
import { deploymentBlockers, type PlannedDeployment } from './deployment-blockers';
import { guide, helm, installationOf, RELEASES_URL } from './installation';
import { crdsText, planSteps } from './steps';
import type { Site } from './stops';
import { type Hop, routeBetween, unfinished } from './upgrade-path';

type Body = Pick<UpgradePlan, 'summary'> & Partial<Pick<UpgradePlan, 'steps' | 'blockers' | 'unchecked'>>;

const KNOWN = `It knows ${releases[0]?.version} to ${releases.at(-1)?.version}.`;

function notes(...texts: (string | false | null | undefined)[]): { summary: string }[] {
  return texts.flatMap((summary) => (summary ? { summary } : []));
}

function refusal(why: string): Body {
  return { summary: 'Rollcall cannot plan this upgrade.', blockers: notes(why) };
}

function unknownTarget(to: string): Body {
  const meant = releases.find(({ chart }) => chart === to);
  return refusal(
    meant
      ? `${to} is the version of a chart. Ask for the controller that it installs, ${meant.version}.`
      : `Rollcall does not know controller release ${to}, and will not guess its chart or CRDs. ${KNOWN} See ${RELEASES_URL}.`,
  );
}

function blockersOf(site: Site, hops: Hop[], fleet: PlannedDeployment[]): UpgradePlan['blockers'] {
  const { cluster, controller } = site;
  const ahead = [...unfinished(cluster, controller), ...hops.flatMap(({ passes }) => passes)];
  const { version, state, pods, missingCrds, certManagerSubchart } = controller;
  const trouble = pods[0]?.trouble ? `: ${toSentence(pods[0].trouble).text}` : '';
  const untrusted = cluster.webhooks.filter(({ hasCaBundle }) => !hasCaBundle).map(({ name }) => name);
  const dropsSubchart = hops.some(({ passes }) => passes.some(({ stops }) => stops?.includes('subchart')));
  const chartless = hops.filter(({ to }) => !to.chart).map(({ to }) => to.version);
  return notes(
    missingCrds.length > 0 &&
      `Controller ${version} lacks ${crdsText(missingCrds)}. Install its CRDs chart before anything else.`,
    state === 'down' && `The controller has no ready pod${trouble}. Get it running before you upgrade it.`,
    state === 'upgrading' && `The upgrade to ${version} has not finished: pods of another version still run${trouble}.`,
    ...(ahead.length > 0 ? deploymentBlockers(site, ahead, fleet) : []),
    untrusted.length > 0 && `Webhook ${list(untrusted)} has no CA bundle, so changes to its resources are refused.`,
    dropsSubchart &&
      certManagerSubchart &&
      'cert-manager is installed as a subchart of the controller. Unless it is kept first, the upgrade to 1.11 deletes it.',
    chartless.length > 0 &&
      `Rollcall does not know the chart version of ${list(chartless)}, nor what ${chartless.length > 1 ? 'they ask' : 'it asks'} of you. Read the release notes.`,
  );
}

function uncheckedOf({ cluster, controller }: Site, running: Release): UpgradePlan['unchecked'] {
  const { unseen, controllers, partial } = cluster;
  const others = controllers.filter((each) => each !== controller).map(controllerKey);
  return notes(
    partial && 'Whether a deployment in a namespace outside your access stands in the way.',
    controller.state === 'unknown' && `The controller is as last seen. ${unseen.controllers ?? ''}`.trim(),
    running.version !== controller.version &&
      `Rollcall does not know release ${controller.version}, and takes it for ${running.version}.`,
    unseen.served && `Which CRDs are installed. ${unseen.served}`,
    unseen.definitions && `Whether Helm owns the CRDs. ${unseen.definitions}`,
    unseen.pods && `Whether an earlier upgrade has finished. ${unseen.pods}`,
    unseen.webhooks && `Whether the webhook is trusted. ${unseen.webhooks}`,
    unseen.certManager && `How cert-manager is installed. ${unseen.certManager}`,
    others.length > 0 &&
      `The CRDs are shared with ${list(others)}. They support a controller at most one minor behind, so upgrade each in step.`,
  );
}

function downgrade({ controller, installation }: Site, target: Release): Body {
  const { name, namespace } = installation.release;
  const undoesRename = routeBetween(target.version, releaseOf(controller.version) ?? target).some(({ passes }) =>
    passes.some(({ stops }) => stops?.includes('rename')),
  );
  return refusal(
    [
      `${target.version} is older than the running ${controller.version}, and Rollcall plans no downgrade.`,
      'Upstream supports rolling the controller back by one minor. Leave the CRDs as they are: older ones drop fields and objects.',
      `Find the revision with: ${helm(installation, '-n', namespace, 'history', name)}`,
      ...(undoesRename
        ? [`(Going back past 1.7 also undoes the rename: ${guide('migration-crd-rename-downgrade.md')})`]
        : []),
    ].join(' '),
  );
}

function planFor(site: Site, target: Release, fleet: PlannedDeployment[]): Body {
  const { version } = site.controller;
  const running = releaseOf(version);
  if (!version || !running) {
    const what = version ? `does not know the running release, ${version}` : "cannot tell the controller's version";
    return refusal(`Rollcall ${what}, and will not guess. ${KNOWN}`);
  }
  const order = compareVersions(target.version, version);
  if (order < 0) return downgrade(site, target);
  if (order > 0 && target.unstable) {
    const stable = releases.find(({ unstable }) => !unstable)?.version;
    return refusal(`Upstream has declared the chart of ${target.version} unstable. Choose ${stable} or later.`);
  }
  const hops = routeBetween(version, target);
  const steps = planSteps(site, running, hops);
  const way = `From ${version} to ${target.version} in ${plural(hops.length, 'upgrade')}`;
  const rest = site.controller.missingCrds.length > 0 ? 'its CRDs must catch up' : 'its upgrade must finish';
  const stay = `The controller is at ${version} already${steps.length > 0 ? `, and ${rest}` : ''}.`;
  return {
    summary: hops.length === 0 ? stay : `${way}${hops.length > 1 ? ', one minor at a time' : ''}.`,
    steps,
    blockers: blockersOf(site, hops, fleet),
    unchecked: uncheckedOf(site, running),
  };
}

/** The one that an upgrade begins with. */
export function oldestController(cluster: ClusterView | undefined): ControllerView | undefined {
  return cluster?.controllers
    .filter((each) => !isLeftover(each))
    .sort((a, b) => compareVersions(a.version ?? '', b.version ?? ''))[0];
}

/** `cluster` is undefined for one that we watch but hold no platform facts of. */
export function upgradePlan(
  name: string,
  cluster: ClusterView | undefined,
  to: string,
  controller = oldestController(cluster),
  fleet: PlannedDeployment[] = [],
): UpgradePlan {
  const target = namedRelease(to);
  const why = cluster ? (cluster.unseen.controllers ?? 'None is installed.') : 'Nothing was recorded about it.';
  const site = cluster && controller && { cluster, controller, installation: installationOf(cluster, controller) };
  const known = (release: Release): Body =>
    site ? planFor(site, release, fleet) : refusal(`Rollcall sees no controller to upgrade. ${why}`);
  const { summary, steps = [], blockers = [], unchecked = [] } = target ? known(target) : unknownTarget(to);
  return {
    cluster: name,
    controller: controller ? controllerKey(controller) : null,
    from: controller?.version ?? null,
    to: target?.version ?? to,
    summary,
    steps,
    blockers,
    unchecked,
  };
}
