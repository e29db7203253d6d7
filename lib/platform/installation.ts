import { command, kubectlIn } from '../format/shell';
import type { HelmRelease } from '../observation';
import { crdName } from '../releases/versions';
import type { ClusterView, ControllerView } from '../views';

const CHART = 'oci://docker.io/temporalio/temporal-worker-controller';
const DEFAULT_RELEASE = 'temporal-worker-controller';
const UPSTREAM = 'https://github.com/temporalio/temporal-worker-controller';
export const RELEASES_URL = `${UPSTREAM}/releases`;

/** A page of upstream's docs. */
export function guide(page: string): string {
  return `${UPSTREAM}/blob/main/docs/${page}`;
}

/** One controller, and the names that commands about it need. */
export interface Installation {
  context: string | null;
  deployment: string;
  release: HelmRelease;
  crdsRelease: HelmRelease;
  /** The served CRDs that `crdsRelease` is not seen to own. */
  strayCrds: string[];
  /** Some of those belong to the controller's own release, whose upgrade would delete them. */
  ownsCrds: boolean;
}

export function installationOf(
  { context, crds }: Pick<ClusterView, 'context' | 'crds'>,
  { namespace, name, release: releaseName }: Pick<ControllerView, 'namespace' | 'name' | 'release'>,
): Installation {
  const release = { namespace, name: releaseName ?? DEFAULT_RELEASE };
  const isSame = (a: HelmRelease | null, b: HelmRelease): boolean => a?.namespace === b.namespace && a.name === b.name;
  const owners = crds.flatMap(({ helmRelease }) => helmRelease ?? []);
  const crdsRelease = owners.find((owner) => !isSame(owner, release)) ?? { namespace, name: `${DEFAULT_RELEASE}-crds` };
  return {
    context,
    deployment: `deployment/${name}`,
    release,
    crdsRelease,
    strayCrds: crds.flatMap(({ kind, served, helmRelease }) =>
      served && !isSame(helmRelease, crdsRelease) ? crdName(kind) : [],
    ),
    ownsCrds: owners.some((owner) => isSame(owner, release)),
  };
}

export function helm({ context }: Installation, ...words: string[]): string {
  return command('helm', ...(context ? ['--kube-context', context] : []), ...words);
}

export function adoption(seesOwners: boolean): string {
  const unless = ', unless Helm lists a CRDs release already: then use its name below';
  return `Label the existing CRDs for Helm${seesOwners ? '' : unless}`;
}

/** Helm refuses to take over an object that lacks these. */
export function adoptCrds({ context, crdsRelease, strayCrds, ownsCrds }: Installation): string[] {
  const annotations = [
    `meta.helm.sh/release-name=${crdsRelease.name}`,
    `meta.helm.sh/release-namespace=${crdsRelease.namespace}`,
    ...(ownsCrds ? ['helm.sh/resource-policy=keep'] : []),
  ];
  return [
    kubectlIn(context, null, 'label', 'crd', ...strayCrds, 'app.kubernetes.io/managed-by=Helm', '--overwrite'),
    kubectlIn(context, null, 'annotate', 'crd', ...strayCrds, ...annotations, '--overwrite'),
  ];
}

export function upgradeCrds(installation: Installation, chart: string): string {
  const { name, namespace } = installation.crdsRelease;
  return helm(installation, '-n', namespace, 'upgrade', '--install', name, `${CHART}-crds`, '--version', chart);
}

/** Where the plan's first step saves the release's values, to be edited. */
export function valuesFile({ release }: Installation): string {
  return `${release.name}-values.yaml`;
}

/** Without `--reset-values`, Helm would bring back the old values once the last one is removed from the file. */
export function upgradeController(installation: Installation, chart: string): string {
  const { name, namespace } = installation.release;
  const values = ['--reset-values', '-f', valuesFile(installation)];
  return helm(installation, '-n', namespace, 'upgrade', name, CHART, '--version', chart, ...values);
}

export function onController({ context, release }: Installation, ...words: string[]): string {
  return kubectlIn(context, release.namespace, ...words);
}

export function awaitController(installation: Installation): string {
  return onController(installation, 'rollout', 'status', installation.deployment, '--timeout=5m');
}

export function restartController(installation: Installation): string {
  return onController(installation, 'rollout', 'restart', installation.deployment);
}
