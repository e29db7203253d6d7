import { kubectlIn } from '../format/shell';
import type { Stop } from '../releases/releases';
import type { ClusterView, ControllerView, PlanStep } from '../views';
import { WEBHOOK_SECRET } from './controllers';
import { guide, helm, type Installation, onController } from './installation';

export interface Site {
  cluster: ClusterView;
  controller: ControllerView;
  installation: Installation;
}

type StopStep = Omit<PlanStep, 'kind' | 'release'>;

const subchartKinds = [
  'serviceaccounts,deployments,services,roles,rolebindings,clusterroles,clusterrolebindings',
  'customresourcedefinitions,mutatingwebhookconfigurations,validatingwebhookconfigurations',
].join(',');

function keepCertManager({ context, release }: Installation): string {
  const selector = `app.kubernetes.io/instance=${release.name},app.kubernetes.io/name in (cert-manager,cainjector,webhook)`;
  const words = ['--all-namespaces', '-l', selector, 'helm.sh/resource-policy=keep', '--overwrite'];
  return kubectlIn(context, null, 'annotate', subchartKinds, ...words);
}

const subchartGuide = guide('upgrade.md#migrating-from-the-cert-manager-subchart');

/** What each stop asks of this cluster, before the release's controller is installed and after. */
export const stops: Record<Stop, (site: Site) => { before?: StopStep; after?: StopStep }> = {
  'webhook-certificate': ({ cluster: { certManager }, installation }) =>
    certManager.installed
      ? {}
      : {
          before: {
            summary: `Provide the webhook's certificate: install cert-manager, or create Secret ${WEBHOOK_SECRET}`,
            detail: `${certManager.installed === null ? 'Rollcall cannot look for' : 'Rollcall finds no'} cert-manager. From 1.5 the pod stays in ContainerCreating without that Secret. With a certificate of your own, set certmanager.enabled to false and give certmanager.caBundle.`,
            commands: [onController(installation, 'get', 'secret', WEBHOOK_SECRET, '--ignore-not-found')],
            url: guide('upgrade.md#tls-configuration'),
          },
        },

  rebuild: ({ installation: { context } }) => ({
    before: {
      summary: 'Expect every generated build ID to change once: 1.6 hashes the pod template in a new way',
      detail:
        'Each deployment without an unsafeCustomBuildID rolls out a new version at once, with its gate and ramp, and runs both until the old one drains. Let rollouts finish first, and leave room for twice the pods.',
      commands: [kubectlIn(context, null, 'get', 'temporalworkerdeployments.temporal.io', '--all-namespaces')],
    },
  }),

  rename: ({ installation: { context } }) => ({
    after: {
      summary:
        'Rename your manifests: TemporalWorkerDeployment to WorkerDeployment, and TemporalConnection to Connection',
      detail:
        'From 1.7 the old kinds are not reconciled, so edits to them do nothing. Keep each namespace and name, or Temporal sees a new deployment. In WorkerResourceTemplates, temporalWorkerDeploymentRef becomes workerDeploymentRef. Go on once each old object has its twin.',
      commands: [
        kubectlIn(
          context,
          null,
          'get',
          'temporalworkerdeployments.temporal.io,workerdeployments.temporal.io',
          '--all-namespaces',
        ),
      ],
      url: guide('migration-crd-rename.md'),
    },
  }),

  subchart: ({ controller: { certManagerSubchart }, installation }) => {
    if (certManagerSubchart === false) return {};
    const { name, namespace } = installation.release;
    const condition = certManagerSubchart ? 'Keep' : 'If the values have certmanager.install: true, keep';
    return {
      before: {
        summary: `${condition} cert-manager from being deleted: 1.11 drops the cert-manager subchart`,
        detail: 'Helm removes what a chart no longer holds, and with its CRDs every Certificate in the cluster.',
        commands: [
          ...(certManagerSubchart ? [] : [helm(installation, '-n', namespace, 'get', 'values', name)]),
          keepCertManager(installation),
        ],
        url: subchartGuide,
      },
      after: {
        summary: `${certManagerSubchart ? 'Move' : 'If you kept it, move'} cert-manager to a Helm release of its own`,
        detail: "Until then nothing upgrades it. Follow upstream's guide from its third step.",
        commands: [],
        url: subchartGuide,
      },
    };
  },
};
