import { assessCluster, type ClusterAssessment } from '../assess/cluster';
import type {
  ClusterObservation,
  Container,
  Controller,
  ControllerPod,
  PlatformFacts,
  PlatformReading,
  ProblemKind,
} from '../observation';
import { crdName, neededCrds } from '../releases/versions';
import type { TrackedFinding } from '../scene/tracked-findings';
import { defaultSettings } from '../settings/settings';
import { START } from './objects';

export function seen<Item>(...items: Item[]): PlatformReading<Item> {
  return { coverage: 'synced', lastGoodAt: START, problem: null, items };
}

export function blind(kind: ProblemKind): PlatformReading<never> {
  return {
    coverage: 'failed',
    lastGoodAt: null,
    problem: { kind, detail: 'its own words', sinceAt: START },
    items: [],
  };
}

export function controller(version: string | null, change: Partial<Controller> = {}): Controller {
  const names = { namespace: 'system', name: 'twc-manager', release: 'twc', namespaceUid: null };
  return { ...names, version, ready: 1, watchNamespaces: [], ...change };
}

/** Ready, unless its container is changed to one that does not run. */
export function managerPod(version: string, change: Partial<Container> = {}): ControllerPod {
  const image = `temporalio/temporal-worker-controller:v${version}`;
  const running = { restarts: 0, startedAt: START, waiting: null, exit: null, previousExit: null };
  const container = { name: 'manager', init: false, image, imageId: null, ...running, ...change };
  return {
    namespace: 'system',
    release: 'twc',
    name: `twc-manager-${version}`,
    hostname: null,
    buildId: '',
    createdAt: START,
    terminating: false,
    phase: container.startedAt === null && container.restarts === 0 ? 'Pending' : 'Running',
    reason: null,
    node: null,
    conditions: [{ type: 'Ready', status: container.startedAt !== null, reason: null, message: null, changedAt: null }],
    containers: [container],
  };
}

export const crashing: Partial<Container> = {
  restarts: 4,
  startedAt: null,
  waiting: { reason: 'CrashLoopBackOff', message: null },
  previousExit: { code: 1, reason: 'Error', finishedAt: START },
};

/** The CRDs of a release, installed by its CRDs chart unless `byHelm` is false. */
export function crdsOf(version: string, byHelm = true): Pick<PlatformFacts, 'served' | 'definitions'> {
  const names = (neededCrds(version, []) ?? []).map(crdName);
  const helmRelease = byHelm ? { namespace: 'system', name: 'twc-crds' } : null;
  return { served: seen(...names), definitions: seen(...names.map((name) => ({ name, helmRelease, fields: [] }))) };
}

/** A sound installation of a release, but for `change`. */
export function installed(version: string, change: Partial<PlatformFacts> = {}): ClusterObservation {
  return {
    cluster: 'prod',
    context: 'prod',
    server: 'https://prod.example',
    watches: [
      {
        kind: 'controllers',
        resource: 'deployments.apps',
        namespace: null,
        coverage: 'synced',
        lastGoodAt: START,
        problem: null,
      },
    ],
    temporal: [],
    platform: {
      controllers: [controller(version)],
      pods: seen(managerPod(version)),
      mountFailures: seen(),
      ...crdsOf(version),
      webhooks: seen(),
      keda: seen(),
      certManager: seen({ namespace: 'cert-manager', release: 'cert-manager', version: '1.18.0' }),
      ...change,
    },
  };
}

export function judgeAt(
  observation: ClusterObservation,
  afterMs = 0,
  previous: TrackedFinding[] = [],
): ClusterAssessment {
  return assessCluster(observation, JSON.parse(JSON.stringify(previous)), defaultSettings, START + afterMs);
}
