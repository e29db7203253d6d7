export const DEPLOYMENT_LABEL = 'temporal.io/deployment-name';
export const BUILD_LABEL = 'temporal.io/build-id';
export const GROUP_LABEL = 'temporal.io/worker-group';

/** The kinds whose Events we show. */
export const eventSubjects = {
  workerDeployments: 'WorkerDeployment',
  legacyDeployments: 'TemporalWorkerDeployment',
  templates: 'WorkerResourceTemplate',
  workloads: 'Deployment',
  pods: 'Pod',
  scaledObjects: 'ScaledObject',
  hpas: 'HorizontalPodAutoscaler',
} as const;
