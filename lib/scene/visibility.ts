import {
  type Coverage,
  connectionKindOf,
  deploymentKinds,
  type Observation,
  type ProblemKind,
  type WatchKind,
  watchOf,
} from '../observation';
import { type Clock, evidence, isRationed, OVER_BUDGET } from './freshness';

/** Which facts are fresh and complete enough to judge by, and to conclude absence from. */
export interface Visibility {
  resource: boolean;
  workloads: boolean;
  pods: boolean;
  autoscalers: boolean;
  templates: boolean;
  events: boolean;
  controllers: boolean;
  routing: boolean;
}

export function provesAbsence(coverage: Coverage): boolean {
  return coverage === 'synced' || coverage === 'absent';
}

export function visibilityOf({ kubernetes, temporal }: Observation, clock: Clock): Visibility {
  const covered = (kind: WatchKind): boolean =>
    provesAbsence(kubernetes.coverage[kind]) && !kubernetes.malformed.some((bad) => bad.kind === kind);
  // Children are found through their owners, so they are only as visible as those.
  const workloads = kubernetes.resource !== null && covered('workloads');
  return {
    resource: kubernetes.resource !== null && covered(watchOf(kubernetes.resource)),
    workloads,
    pods: workloads && covered('pods'),
    autoscalers: workloads && covered('scaledObjects') && covered('hpas'),
    templates: kubernetes.resource !== null && covered('templates'),
    events: kubernetes.resource !== null && covered('events'),
    controllers: covered('controllers'),
    routing: temporal !== null && evidence(temporal.routing, temporal.routingIntervalMs, clock) !== null,
  };
}

/** Only a synced watch proves that the resource is gone. A legacy one may live on as a WorkerDeployment. */
export function isDeleted({ kubernetes }: Observation, wasLegacy: boolean): boolean {
  const { resource, malformed, coverage } = kubernetes;
  if (resource !== null || malformed.some(({ kind }) => deploymentKinds.includes(kind))) return false;
  if (!wasLegacy) return coverage.workerDeployments === 'synced' && coverage.legacyDeployments !== 'loading';
  const both = deploymentKinds.map((kind) => coverage[kind]);
  return both.every(provesAbsence) && both.includes('synced') && coverage.workloads !== 'loading';
}

/** A watch that verdicts rest on has yet to answer: a ghost could still pass for a live poller. */
export function isLoading({ kubernetes }: Pick<Observation, 'kubernetes'>): boolean {
  const kinds: WatchKind[] = [
    'workerDeployments',
    'workloads',
    'pods',
    'scaledObjects',
    'hpas',
    connectionKindOf(kubernetes.resource).watch,
  ];
  if (!kubernetes.resource) kinds.push('legacyDeployments');
  return kinds.some((kind) => kubernetes.coverage[kind] === 'loading');
}

const temporalTrouble: Record<ProblemKind, string> = {
  refused: 'Temporal refuses the connection',
  dns: "Temporal's address does not resolve",
  tls: 'TLS to Temporal fails',
  timeout: 'Temporal does not answer',
  credentials: 'Temporal credentials do not work',
  forbidden: 'Access to Temporal is forbidden',
  'rate-limited': 'Temporal is rate-limiting us',
  'not-found': 'The Temporal namespace does not exist',
  'clock-skew': "Temporal's clock differs from ours",
  other: 'Cannot read Temporal',
};

/** Why no verdict on the deployment can be green, in a few words; null when one can. */
export function blindSpot(observation: Observation, sees: Visibility, clock: Clock): string | null {
  const { kubernetes, temporal } = observation;
  const [malformed] = kubernetes.malformed.map((bad) => `${bad.name} (${bad.reason})`).sort();
  if (malformed) return `Cannot parse ${malformed}`;
  if (isLoading(observation)) return 'Waiting for Kubernetes';
  if (!sees.resource) return 'Cannot see it in Kubernetes';
  if (!sees.workloads) return 'Cannot read its Deployments';
  if (!temporal) {
    const { name, watch } = connectionKindOf(kubernetes.resource);
    return kubernetes.coverage[watch] === 'failed'
      ? `Cannot read its ${name}`
      : `${name} ${kubernetes.resource?.connectionName} does not exist`;
  }
  if (sees.routing) return null;
  if (isRationed(temporal, temporal.routing, temporal.routingIntervalMs, clock)) return OVER_BUDGET;
  return temporal.problem ? temporalTrouble[temporal.problem.kind] : 'Waiting for Temporal';
}
