import { kubectlIn, quote } from '../rules/commands';
import { list } from '../text';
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
} from './installation';
import { type CrdKind, crdKinds, type Release } from './releases';
import type { Hop } from './route';
import { type Site, stops } from './stops';
import { compareVersions, crdName, crdsChartFor, firstReleaseWith, neededCrds } from './versions';

function crdsText(kinds: CrdKind[]): string {
  return `the ${list(kinds, 6)} CRD${kinds.length === 1 ? '' : 's'}`;
}

function prepare({ installation }: Site): PlanStep {
  const { name, namespace } = installation.release;
  return {
    kind: 'prepare',
    release: null,
    summary: 'Note the installed chart versions, and save the values',
    detail:
      'Never install a CRDs chart older than the one listed: Helm would delete the newer kinds and all their objects. Remove any image.tag from the values, or the old controller stays. Under GitOps, commit the same versions in the same order.',
    commands: [
      helm(installation, 'list', '--all-namespaces'),
      `${helm(installation, '-n', namespace, 'get', 'values', name, '-o', 'yaml')} > ${quote(`${name}-values.yaml`)}`,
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

function hasNewerCrds({ cluster }: Site, chart: string): boolean {
  return compareVersions(cluster.crdChartFloor ?? '0.0', chart) > 0;
}

/** Nothing when the installed CRDs are newer, since going back drops fields and kinds. */
function crdsStep(site: Site, { version, chart }: Release, adds: CrdKind[]): PlanStep[] {
  if (!chart || hasNewerCrds(site, chart)) return [];
  return [
    {
      kind: 'crds',
      release: version,
      summary: `Install the CRDs chart ${chart}${adds.length > 0 ? `, which adds ${crdsText(adds)}` : ''}`,
      ...(adds.length > 0 && { detail: 'A controller that starts before its CRDs crash-loops.' }),
      commands: [upgradeCrds(site.installation, chart)],
    },
  ];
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
    summary: `Upgrade the controller to ${version}, with chart ${chart}${hasNewerCrds(site, chart) ? ', and keep the newer CRDs' : ''}`,
    ...(bundlesCrds && { detail: 'This is the first chart that upstream still supports. It has no CRDs chart yet.' }),
    commands: [upgradeController(installation, chart), awaitController(installation)],
  };
}

function hopSteps(site: Site, { to, passes }: Hop): PlanStep[] {
  const isServed = (kind: CrdKind): boolean => site.cluster.crds.some((crd) => crd.kind === kind && crd.served);
  const adds = crdKinds.filter((kind) => passes.some((each) => each === firstReleaseWith(kind)) && !isServed(kind));
  const asked = passes.flatMap((each) => each.stops ?? []).map((stop) => stops[stop](site));
  const at = (when: 'before' | 'after'): PlanStep[] =>
    asked.flatMap(({ [when]: step }) => (step ? { kind: 'stop', release: to.version, ...step } : []));
  return [
    ...at('before'),
    ...(to.bundlesCrds ? [] : crdsStep(site, to, adds)),
    controllerStep(site, to),
    ...at('after'),
  ];
}

/** Finishes an upgrade that was begun in the wrong order. */
function mendSteps(site: Site, running: Release): PlanStep[] {
  const { cluster, controller, installation } = site;
  if (controller.missingCrds.length === 0) return [];
  const chart = crdsChartFor(running.version, cluster.crdChartFloor);
  const restart: PlanStep = {
    kind: 'controller',
    release: running.version,
    summary: `Restart controller ${running.version}, and wait until it runs`,
    commands: [restartController(installation), awaitController(installation)],
  };
  const crds = crdsStep(site, { ...running, chart }, controller.missingCrds);
  return crds.length > 0 ? [...crds, restart] : [];
}

function check({ installation }: Site, { version }: Release): PlanStep {
  const isRenamed = compareVersions(version, firstReleaseWith('WorkerDeployment')?.version ?? version) >= 0;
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
