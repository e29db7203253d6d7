export const crdKinds = [
  'WorkerDeployment',
  'Connection',
  'ClusterConnection',
  'WorkerResourceTemplate',
  'TemporalWorkerDeployment',
  'TemporalConnection',
] as const;
export type CrdKind = (typeof crdKinds)[number];

/** What a release asks of people, besides the two Helm upgrades. */
export type Stop = 'webhook-certificate' | 'rebuild' | 'rename' | 'subchart';

/** What the controller does from some release on, where a verdict or a next step depends on it. */
export type Behaviour =
  | 'manager-identity'
  | 'optional-replicas'
  | 'renamed-kinds'
  | 'quick-rollback'
  | 'deletes-version-first'
  | 'revives-draining'
  | 'own-pollers'
  | 'draining-replicas'
  | 'rests-draining'
  | 'rollback-window';

export interface Release {
  version: string;
  /** The newest version of the two charts that installs it. Null where we could not confirm one. */
  chart: string | null;
  /** The CRDs without which it does not run. */
  needs: CrdKind[];
  /** It may need more than those. */
  unconfirmed?: true;
  /** Needed besides, unless it watches only some namespaces. */
  needsClusterWide?: CrdKind[];
  /** Upstream has withdrawn its support for the chart. */
  unstable?: true;
  /** Its CRDs are inside the controller's chart, which never upgrades them. */
  bundlesCrds?: true;
  stops?: Stop[];
  brings?: Behaviour[];
  /** A field that its CRDs are the first to have. They carry no version, so this is how we date them. */
  telltale?: { kind: CrdKind; field: string };
}

const legacy: CrdKind[] = ['TemporalWorkerDeployment', 'TemporalConnection'];
const templated: CrdKind[] = [...legacy, 'WorkerResourceTemplate'];
const renamed: CrdKind[] = ['WorkerDeployment', 'Connection', 'WorkerResourceTemplate'];
const both = [...renamed, ...legacy];
const early: Partial<Release> & Pick<Release, 'needs'> = { needs: legacy, unstable: true, bundlesCrds: true };
const recent: Pick<Release, 'needs' | 'needsClusterWide'> = { needs: renamed, needsClusterWide: ['ClusterConnection'] };

/** What holds for a release that we know only by name, and for any later 1.x. */
export const unconfirmed: Omit<Release, 'version'> = { chart: null, needs: renamed, unconfirmed: true };

/** All that we know of the controller's releases, oldest first. Chart order differs, so never sort by chart. */
export const releases: Release[] = [
  { version: '1.0.0', chart: '0.8.0', ...early },
  { version: '1.0.2', chart: '0.9.0', ...early },
  { version: '1.1.0', chart: '0.10.0', ...early },
  { version: '1.1.1', chart: '0.11.0', ...early },
  { version: '1.1.2', chart: '0.14.0', ...early },
  { version: '1.2.0', chart: '0.12.0', ...early },
  { version: '1.2.1', chart: '0.13.0', ...early },
  { version: '1.2.2', chart: '0.16.0', ...early },
  { version: '1.2.3', chart: '0.17.0', ...early },
  { version: '1.2.4', chart: '0.18.0', ...early },
  { version: '1.3.0', chart: '0.15.0', ...early },
  { version: '1.3.1', chart: '0.20.0', needs: legacy, bundlesCrds: true },
  { version: '1.4.0', chart: '0.22.0', needs: legacy, brings: ['manager-identity'] },
  {
    version: '1.5.0',
    chart: '0.23.0',
    needs: templated,
    stops: ['webhook-certificate'],
    brings: ['optional-replicas'],
  },
  { version: '1.5.1', chart: '0.24.0', needs: templated },
  { version: '1.5.2', chart: '0.24.1', needs: templated },
  { version: '1.6.0', chart: '0.25.0', needs: templated, stops: ['rebuild'] },
  { version: '1.7.0', chart: '0.26.0', needs: both, stops: ['rename'], brings: ['renamed-kinds'] },
  { version: '1.7.1', chart: null, needs: both },
  { version: '1.8.0', chart: '0.27.0', needs: both, telltale: { kind: 'Connection', field: 'spec.tls' } },
  { version: '1.8.1', chart: '0.27.1', needs: both },
  {
    version: '1.9.0',
    chart: '0.28.0',
    needs: renamed,
    brings: ['quick-rollback'],
    telltale: { kind: 'WorkerDeployment', field: 'spec.rollout.gate.encoding' },
  },
  { version: '1.10.0', chart: '0.29.0', needs: [...renamed, 'ClusterConnection'], brings: ['deletes-version-first'] },
  { version: '1.10.1', chart: '0.29.1', ...recent },
  { version: '1.11.0', chart: '0.30.0', ...recent, stops: ['subchart'], brings: ['revives-draining'] },
  { version: '1.12.0', chart: '0.31.0', ...recent },
  { version: '1.13.0', ...unconfirmed },
  { version: '1.14.0', chart: '0.33.0', ...recent, brings: ['own-pollers', 'draining-replicas'] },
  { version: '1.15.0', ...unconfirmed },
  { version: '1.16.0', ...unconfirmed, brings: ['rests-draining', 'rollback-window'] },
];
