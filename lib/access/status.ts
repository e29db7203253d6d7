import type { Scope } from '../api/scope';
import { capitalise } from '../format/text';
import { trouble } from '../rules/source-problems';
import type { AccessView, ClusterView, ControllerView, SourceView, StatusView } from '../views';
import { restrictPlatformFinding } from './platform-findings';

/** With the optional fields too, so that a new field does not compile until someone has decided who sees it. */
type Decided<View> = { [Key in keyof Required<View>]: View[Key] };

/** The real reason can name a deployment. */
export const HISTORY_PROBLEM = 'The history database has a problem';

function restrictAccess(access: AccessView, cluster: string, scope: Scope): Decided<AccessView> {
  const { hostPort, mode, credentialsFrom, route, certificate, missingFeatures } = access;
  // A ClusterConnection has no namespace.
  const connections = access.connections.filter((key) => !key.includes('/') || scope.seesObject(cluster, key));
  const isOthers = credentialsFrom === 'connection' && !scope.seesObject(cluster, certificate?.holder ?? '');
  return {
    hostPort,
    connections,
    connectionCount: connections.length,
    mode,
    credentialsFrom,
    route,
    certificate: certificate && { ...certificate, ...(isOthers && { holder: 'a Secret in another namespace' }) },
    missingFeatures,
  };
}

/** Older history does not say whom a source serves, and is believed only where another field does. */
function namespacesOf({ namespaces, listing, access }: SourceView): string[] | undefined {
  if (namespaces) return namespaces;
  if (listing) return listing.namespace === null ? [] : [listing.namespace];
  const named = access?.connections.flatMap((key) => key.split('/').slice(0, -1));
  return named?.length ? named : undefined;
}

function restrictSource(source: SourceView, scope: Scope): SourceView[] {
  const { cluster, system, name, listing, state, optional, lastGoodAt, problem, callsPerSecond, stretch } = source;
  if (scope.seesAllOf(cluster)) return [source];
  const all = namespacesOf(source);
  const namespaces = all?.filter((namespace) => scope.sees(cluster, namespace)) ?? [];
  const servesAll = system === 'kubernetes' && all?.length === 0 && scope.seesPartOf(cluster);
  if (namespaces.length === 0 && !servesAll) return [];
  if (!servesAll && namespaces.length === source.namespaces?.length) return [source];
  const shared: Decided<SourceView> = {
    cluster,
    system,
    name,
    namespaces,
    listing,
    state,
    optional,
    lastGoodAt,
    problem: problem && { kind: problem.kind, since: problem.since, detail: capitalise(trouble[problem.kind]) },
    callsPerSecond,
    stretch,
    access: source.access && restrictAccess(source.access, cluster, scope),
  };
  return [shared];
}

/** A controller belongs to the platform of the namespaces that it manages, wherever it runs. */
function restrictController(controller: ControllerView, cluster: string, scope: Scope): Decided<ControllerView>[] {
  const { namespace, name, release, version, state, freezesStatuses, pods, missingCrds, certManagerSubchart } =
    controller;
  const watchNamespaces = controller.watchNamespaces?.filter((each) => scope.sees(cluster, each)) ?? null;
  if (controller.watchNamespaces?.length && !watchNamespaces?.length) return [];
  return [
    {
      namespace,
      name,
      release,
      version,
      state,
      freezesStatuses,
      watchNamespaces,
      pods,
      missingCrds,
      certManagerSubchart,
    },
  ];
}

function restrictCluster(view: ClusterView, scope: Scope): ClusterView[] {
  const { cluster, context, crds, crdChartFloor, webhooks, keda, certManager } = view;
  if (scope.seesAllOf(cluster)) return [view];
  if (!scope.seesPartOf(cluster)) return [];
  const controllers = view.controllers.flatMap((each) => restrictController(each, cluster, scope));
  // Webhooks and Helm releases are named after whoever installed them.
  const isShared = controllers.length < view.controllers.length;
  const outside = 'That is outside your access.';
  const partial: Decided<ClusterView> = {
    cluster,
    context,
    partial: true,
    controllers,
    crds: isShared ? crds.map((crd) => ({ ...crd, helmRelease: null })) : crds,
    crdChartFloor,
    webhooks: isShared ? [] : webhooks,
    keda,
    certManager,
    unseen: {
      ...Object.fromEntries(Object.keys(view.unseen).map((part) => [part, 'Rollcall cannot read it now.'])),
      ...(isShared && { webhooks: outside, definitions: outside }),
      ...(isShared && controllers.length === 0 && { controllers: 'None manages your namespaces.' }),
    },
  };
  return [partial];
}

/** A list that fails only for others leaves the viewer's complete. */
function restrictListing(listing: StatusView['listing'], sources: SourceView[]): StatusView['listing'] {
  const needed = sources.filter((source) => source.system === 'kubernetes' && (source.listing || !source.optional));
  const isComplete =
    needed.some(({ state }) => state === 'up') && needed.every(({ state }) => state === 'up' || state === 'absent');
  return isComplete && (listing === 'failed' || listing === 'forbidden') ? 'synced' : listing;
}

export function restrictStatus(status: StatusView, scope: Scope): Decided<StatusView> {
  const sources = status.sources.flatMap((source) => restrictSource(source, scope));
  return {
    now: status.now,
    listing: restrictListing(status.listing, sources),
    stalled: status.stalled,
    sources,
    findings: status.findings.flatMap((finding) => restrictPlatformFinding(finding, scope)),
    clusters: status.clusters?.flatMap((cluster) => restrictCluster(cluster, scope)),
    recording: status.recording,
    // Their filters name teams.
    webhooks: undefined,
    historyProblem: status.historyProblem && HISTORY_PROBLEM,
    restrictedTo: scope.patterns,
  };
}
