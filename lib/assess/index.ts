import { compareFindings } from '../findings/cards';
import { evaluateRules, linkValuesOf } from '../findings/evaluate';
import { HOUR, iso, isoOrNull, SECOND } from '../format/time';
import type { KeyedEvent } from '../history/event';
import { recordFindings, recordGap, recordScene } from '../history/record';
import { fillLinks, timeRange } from '../links/templates';
import { workerDeploymentUrl } from '../links/temporal-ui';
import { kindName, type Observation } from '../observation';
import { temporalName } from '../observation/ref';
import { presentRollout } from '../present/rollout';
import { deploymentVerdict, workersHealthyOf } from '../present/verdict';
import { conditionView, presentVersions } from '../present/version';
import { deploymentRules } from '../rules';
import { controllerVersionOf } from '../scene/controller';
import { expiryOf } from '../scene/freshness';
import { emptyMemory, type Memory } from '../scene/memory';
import { lessonsOf, trackPods } from '../scene/pod-memory';
import { trackClockLag } from '../scene/pollers';
import { adoptRouting, unrouted } from '../scene/routing';
import type { Scene } from '../scene/scene';
import { type Packer, rememberedBuilds, shelve, shownVersions, unshelve } from '../scene/shelf';
import { isHolding, openFindings } from '../scene/tracked-findings';
import { buildScene } from '../scene/versions';
import { blindSpot, isDeleted, isLoading, visibilityOf } from '../scene/visibility';
import { withWork } from '../scene/work';
import { trackContainers } from '../scene/worker-container';
import type { Settings } from '../settings/settings';
import type { DeploymentView } from '../views';
import { presentFacts } from './facts';
import { planReads, type ReadPlan } from './plan';

export interface Assessment {
  view: DeploymentView;
  /** Pass it to the next assessment, and store it together with `events`. */
  memory: Memory;
  events: KeyedEvent[];
  /** Null while there is nothing to ask Temporal. */
  plan: ReadPlan | null;
  /** When the verdict may change by the clock alone. */
  recheckAt: number;
}

/** Soon while something is in doubt, else when the first reading goes stale. */
function recheckTime({ now, settings, temporal, versions }: Scene, memory: Memory): number {
  const isWaiting = versions.some(({ queues }) =>
    queues.some(({ health, reading, elsewhere }) => health === 'unknown' && reading && !elsewhere),
  );
  if (memory.findings.some(isHolding) || isWaiting) return now + SECOND;
  const expiries = temporal
    ? [
        ...temporal.queues.map((reading) => expiryOf(reading, temporal.queueIntervalMs, { now, settings })),
        temporal.routing ? expiryOf(temporal.routing, temporal.routingIntervalMs, { now, settings }) : 0,
        temporal.heartbeats ? expiryOf(temporal.heartbeats, temporal.visibilityIntervalMs, { now, settings }) : 0,
      ]
    : [];
  return Math.min(now + settings.pollIntervalMs, ...expiries.filter((at) => at >= now).map((at) => at + 1));
}

/** Judges one deployment. Pure: the same arguments give the same result. With no `packer`, its shelf stays as it is. */
export function assess(
  observation: Observation,
  before: Memory | null,
  settings: Settings,
  now: number,
  packer?: Packer,
): Assessment {
  const { ref, kubernetes, temporal } = observation;
  const { resource } = kubernetes;
  const previous = before ?? emptyMemory;
  const sees = visibilityOf(observation, { now, settings });
  const loading = isLoading(observation);
  const legacy = resource ? resource.legacy !== undefined : (previous.legacy ?? false);
  const owner = (resource ?? previous).owner ?? null;
  // A deployment that we saw deleted stays deleted while we cannot look.
  const deleted = isDeleted(observation, legacy) || (previous.deletedAt !== null && resource === null);
  const blind = deleted ? null : blindSpot(observation, sees, { now, settings });
  const site = temporal
    ? { address: temporal.address, namespace: temporal.namespace, uiUrl: temporal.uiUrl }
    : previous.temporal;
  const { routing, reportedRouting } = deleted
    ? { routing: unrouted, reportedRouting: null }
    : adoptRouting(resource, temporal?.routing ?? null, previous, now);
  const seen = {
    ref,
    kubeContext: observation.context,
    now,
    settings,
    kubernetes,
    resource,
    temporal,
    site,
    deleted,
    kind: kindName(legacy),
    owner,
    sees,
    clockLagMs: trackClockLag(temporal?.queues ?? [], previous.clockLagMs ?? 0),
    routing,
    containers: previous.containers ?? [],
  };
  const containers = sees.workloads
    ? trackContainers(kubernetes.workloads, seen.containers, sees.pods ? lessonsOf(seen, previous.pods) : [])
    : seen.containers;
  const context = { ...seen, containers };
  const pods = trackPods(context, previous.pods, sees.pods || deleted);

  // Temporal knows the times of what we missed, so phases wait for its first answer before they go on record.
  const awaitsTemporal = temporal !== null && temporal.routing === null && temporal.problem === null;
  const canRecord = deleted || (sees.resource && !loading && !awaitsTemporal);
  const known = packer ? unshelve(context, previous, pods, packer) : previous;
  const recorded = recordScene(buildScene(context, known.versions, pods), known, canRecord);
  const scene = withWork(recorded.scene, previous.work);
  const gap = recordGap(previous, blind, now);

  const tracked = evaluateRules(deploymentRules, scene, previous.findings);
  const findings = openFindings(tracked).sort(compareFindings);
  const workers = workersHealthyOf(scene, blind);
  const workersSinceAt = previous.workersHealthy?.reason === workers.reason ? previous.workersHealthy.sinceAt : now;
  const judged: Memory = {
    uid: resource?.uid ?? previous.uid,
    legacy,
    ...(owner !== null && { owner }),
    controllerVersion: controllerVersionOf(scene) ?? previous.controllerVersion,
    sawController: sees.controllers,
    deletedAt: deleted ? (previous.deletedAt ?? now) : null,
    gap: gap.gap,
    temporal: site,
    clockLagMs: scene.clockLagMs,
    routing,
    reportedRouting,
    versions: scene.versions.map((version) => version.memory),
    ...(known.shelf && { shelf: known.shelf }),
    pods,
    ...(containers.length > 0 && { containers }),
    findings: tracked,
    work: scene.work.memory,
    // The wait for the first readings after a restart is no transition.
    workersHealthy:
      loading || awaitsTemporal ? previous.workersHealthy : { reason: workers.reason, sinceAt: workersSinceAt },
  };
  const memory = packer ? shelve(scene, judged, previous.shelf, packer) : judged;

  const plan = resource && !loading ? planReads(scene, reportedRouting, tracked) : null;
  const rollout = presentRollout(scene);
  const view: DeploymentView = {
    cluster: ref.cluster,
    namespace: ref.namespace,
    name: ref.name,
    owner,
    kind: scene.kind,
    ...deploymentVerdict(scene, rollout.rollout, findings, blind),
    blind,
    ...(routing.asOfAt < (temporal?.problem?.sinceAt ?? 0) && { routingUnread: true }),
    ...(resource?.deletingAt && { deletingAt: iso(resource.deletingAt) }),
    deletedAt: isoOrNull(memory.deletedAt),
    assessedAt: iso(now),
    workersHealthy: { lastTransitionTime: iso(workersSinceAt), ...workers },
    ...rollout,
    comparison: scene.work.comparison,
    versions: presentVersions(scene, shownVersions(scene, previous.shelf, memory), findings, blind),
    ...(memory.shelf && { builds: rememberedBuilds(memory) }),
    findings,
    conditions: resource?.conditions.map(conditionView) ?? [],
    temporal: site && {
      address: site.address,
      namespace: site.namespace,
      url: workerDeploymentUrl(site, temporalName(ref)),
    },
    links: fillLinks(settings.links, Object.assign(timeRange(now - HOUR, now), linkValuesOf(scene))),
    facts: presentFacts(scene, tracked, plan),
  };
  return {
    view,
    memory,
    events: [...recorded.events, ...gap.events, ...recordFindings(previous.findings, tracked)],
    plan,
    recheckAt: recheckTime(scene, memory),
  };
}
