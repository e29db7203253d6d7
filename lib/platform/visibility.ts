import { list } from '../format/text';
import type { ClusterObservation, PlatformFacts, PlatformReading } from '../observation';
import type { ClusterView } from '../views';
import { seesController } from './controllers';

export type Part = Exclude<keyof PlatformFacts, 'controllers'>;

/** Each optional source: its name on the page, and the resource that it must be allowed to read. */
export const platformSources: Record<Part, { name: string; resource: string | null; besideController?: true }> = {
  pods: { name: 'pods of the controller', resource: 'pods', besideController: true },
  mountFailures: { name: 'events of the controller', resource: 'events', besideController: true },
  served: { name: 'API discovery of temporal.io', resource: null },
  definitions: {
    name: 'customresourcedefinitions.apiextensions.k8s.io',
    resource: 'customresourcedefinitions.apiextensions.k8s.io',
  },
  webhooks: {
    name: 'validatingwebhookconfigurations.admissionregistration.k8s.io',
    resource: 'validatingwebhookconfigurations.admissionregistration.k8s.io',
  },
  keda: { name: 'deployments.apps of KEDA', resource: 'deployments.apps' },
  certManager: { name: 'deployments.apps of cert-manager', resource: 'deployments.apps' },
};

export const parts = Object.keys(platformSources) as Part[];

function whyUnseen(
  { coverage, problem }: Omit<PlatformReading<unknown>, 'items'>,
  resource: string | null,
  where: string,
): string | undefined {
  if (coverage === 'synced') return undefined;
  if (!problem) return 'It has not been read yet.';
  return problem.kind === 'forbidden' && resource
    ? `Rollcall needs list and watch on ${resource} ${where}.`
    : `It cannot be read now: ${problem.detail}`;
}

/** Whether a controller that we do not hold, or hold as well, is known not to be down. */
export function seesControllers(observation: ClusterObservation): boolean {
  const watches = observation.watches.filter(({ kind }) => kind === 'controllers');
  return (
    watches.some(({ coverage }) => coverage === 'synced') &&
    watches.every(({ coverage, problem }) => coverage === 'synced' || problem?.kind === 'forbidden') &&
    (observation.platform?.controllers ?? []).every((controller) => seesController(observation, controller))
  );
}

export function unseenParts(observation: ClusterObservation, platform: PlatformFacts): ClusterView['unseen'] {
  const namespaces = list([...new Set(platform.controllers.map(({ namespace }) => namespace))]);
  const blind = observation.watches.find(({ kind, coverage }) => kind === 'controllers' && coverage !== 'synced');
  const isFound = platform.controllers.length > 0 && seesControllers(observation);
  const reasons = [
    ['controllers', blind && !isFound ? whyUnseen(blind, 'deployments.apps', 'in all namespaces') : undefined],
    ...parts.map((part) => {
      const { resource, besideController } = platformSources[part];
      return [part, whyUnseen(platform[part], resource, besideController ? `in ${namespaces}` : 'across the cluster')];
    }),
  ];
  return Object.fromEntries(reasons.filter(([, reason]) => reason));
}
