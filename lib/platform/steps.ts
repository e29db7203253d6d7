import { kubectlIn, quote } from '../format/shell';
import { list } from '../format/text';
import { type CrdKind, crdKinds, type Release } from '../releases/releases';
import { behavesSo, compareVersions, crdName, crdsChartFor, firstReleaseWith, neededCrds } from '../releases/versions';
import type { PlanStep } from '../views';
import {
  adoptCrds,
  adoption,
  awaitController,
  helm,
  onController,
  RELEASES_URL,
  restartController,
  upgradeController,
  upgradeCrds,
  valuesFile,
} from './installation';
import { type Site, stops } from './stops';
import { type Hop, unfinished } from './upgrade-path';

export function crdsText(kinds: CrdKind[]): string {
  return `the ${list(kinds, 6)} CRD${kinds.length === 1 ? '' : 's'}`;
}

function prepare({ installation }: Site): PlanStep {
  const { name, namespace } = installation.release;
  return {
    kind: 'prepare',
    release: null,
    summary: 'Note the installed chart versions, and save the values',
    detail:
      'Never install a CRDs chart older than the one listed: Helm would delete the newer kinds and all their objects. Each upgrade below takes its values from this file, so make your edits there. Remove any image.tag, or the old controller stays. Under GitOps, commit the same versions in the same order.',
    commands: [
      helm(installation, 'list', '--all-namespaces'),
      `${helm(installation, '-n', namespace, 'get', 'values', name, '-o', 'yaml')} > ${quote(valuesFile(installation))}`,
    ],
  };
}

function adopt({ cluster, controller, installation }: Site, release: string | null): PlanStep {
  const { definitions, served } = cluster.unseen;
  const known = installation.strayCrds.length > 0;
  const strayCrds = known ? installation.strayCrds : (neededCrds(controller.version, null) ?? []).map(crdName);
  return {
    kind: 'adopt',
    release,
    summary: adoption(!definitions && !served),
    detail: 'Otherwise the CRDs chart fails with "invalid ownership metadata". It changes no schema and no object.',
    commands: adoptCrds({ ...installation, strayCrds }),
  };
}

/** By their own shape, or because a newer controller runs on them, or will once this one's are mended. */
function hasNewerCrds({ cluster, controller }: Site, version: string, chart: string): boolean {
  const users = cluster.controllers.filter(
    ({ state, missingCrds }) => controller.missingCrds.length > 0 || (state !== 'down' && missingCrds.length === 0),
  );
  return (
    compareVersions(cluster.crdChartFloor ?? '0.0', chart) > 0 ||
    users.some((each) => compareVersions(each.version ?? '0.0', version) > 0)
  );
}

function crdsStep({ installation }: Site, release: string, chart: string | null, adds: CrdKind[]): PlanStep {
  const which = chart ?? "at the version of the newest controller's chart";
  return {
    kind: 'crds',
    release,
    summary: `Install the CRDs chart ${which}${adds.length > 0 ? `, which adds ${crdsText(adds)}` : ''}`,
    ...(adds.length > 0 && { detail: 'A controller that starts before its CRDs crash-loops.' }),
    ...(chart ? { commands: [upgradeCrds(installation, chart)] } : { commands: [], url: RELEASES_URL }),
  };
}

function controllerStep(site: Site, { version, chart, bundlesCrds }: Release): PlanStep {
  const { installation } = site;
  const step = { kind: 'controller', release: version } as const;
  if (!chart) {
    return {
      ...step,
      summary: `Upgrade the CRDs, then the controller, to ${version}, whose chart version Rollcall does not know`,
      detail: 'Take it from the release notes, with any step that they ask for.',
      commands: [],
      url: RELEASES_URL,
    };
  }
  return {
    ...step,
    summary: `Upgrade the controller to ${version}, with chart ${chart}${hasNewerCrds(site, version, chart) ? ', and keep the newer CRDs' : ''}`,
    ...(bundlesCrds && { detail: 'This is the first chart that upstream still supports. It has no CRDs chart yet.' }),
    commands: [upgradeController(installation, chart), awaitController(installation)],
  };
}

function stopSteps(site: Site, { to, passes }: Hop, when: 'before' | 'after'): PlanStep[] {
  const asked = passes.flatMap((each) => each.stops ?? []).map((stop) => stops[stop](site));
  return asked.flatMap(({ [when]: step }) => (step ? { kind: 'stop', release: to.version, ...step } : []));
}

function hopSteps(site: Site, hop: Hop): PlanStep[] {
  const { version, chart, bundlesCrds } = hop.to;
  const isServed = (kind: CrdKind): boolean => site.cluster.crds.some((crd) => crd.kind === kind && crd.served);
  const adds = crdKinds.filter((kind) => hop.passes.some((each) => each === firstReleaseWith(kind)) && !isServed(kind));
  // Going back from newer CRDs drops fields and kinds.
  const keepsCrds = !chart || bundlesCrds || hasNewerCrds(site, version, chart);
  return [
    ...stopSteps(site, hop, 'before'),
    ...(keepsCrds ? [] : [crdsStep(site, version, chart, adds)]),
    controllerStep(site, hop.to),
    ...stopSteps(site, hop, 'after'),
  ];
}

/** Finishes an upgrade that is stuck, with the stops that it has yet to pass. */
function mendSteps(site: Site, running: Release): PlanStep[] {
  const { cluster, controller, installation } = site;
  const { version } = running;
  const hop = { to: running, passes: unfinished(cluster, controller) };
  const [before, after] = [stopSteps(site, hop, 'before'), stopSteps(site, hop, 'after')];
  const wait: PlanStep = {
    kind: 'controller',
    release: version,
    summary: `Wait until only controller ${version} runs`,
    commands: [awaitController(installation)],
  };
  if (controller.missingCrds.length === 0) return before.length + after.length > 0 ? [...before, wait, ...after] : [];
  const restart = {
    ...wait,
    summary: `Restart controller ${version}, and wait until it runs`,
    commands: [restartController(installation), ...wait.commands],
  };
  const chart = crdsChartFor(cluster.controllers, cluster.crdChartFloor);
  return [...before, crdsStep(site, version, chart, controller.missingCrds), restart, ...after];
}

function check({ installation }: Site, { version }: Release): PlanStep {
  const isRenamed = behavesSo(version, 'renamed-kinds');
  const kind = crdName(isRenamed ? 'WorkerDeployment' : 'TemporalWorkerDeployment');
  // By label, because only the leader among its pods logs anything.
  const pods = `app.kubernetes.io/instance=${installation.release.name},app.kubernetes.io/component=manager`;
  return {
    kind: 'check',
    release: null,
    summary: `Check that the image is v${version}, that the log has no errors, and that Rollcall shows no new finding`,
    detail: 'Allow three minutes: a pod that lacks a CRD can be ready for two before it exits.',
    commands: [
      onController(installation, 'get', installation.deployment, '-o', 'wide'),
      onController(installation, 'logs', '-l', pods, '-c', 'manager', '--tail=100'),
      kubectlIn(installation.context, null, 'get', kind, '--all-namespaces'),
    ],
  };
}

/** Empty when there is nothing to mend and nowhere to go. */
export function planSteps(site: Site, running: Release, hops: Hop[]): PlanStep[] {
  const steps = [...mendSteps(site, running), ...hops.flatMap((hop) => hopSteps(site, hop))];
  if (steps.length === 0) return [];
  const firstCrds = steps.findIndex(({ kind }) => kind === 'crds');
  if (firstCrds >= 0 && (site.installation.strayCrds.length > 0 || site.cluster.unseen.served)) {
    steps.splice(firstCrds, 0, adopt(site, steps[firstCrds]?.release ?? null));
  }
  return [prepare(site), ...steps, check(site, hops.at(-1)?.to ?? running)];
}
