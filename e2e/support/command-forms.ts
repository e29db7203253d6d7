import type { Finding } from '@/lib/views';
import type { Lab } from '../lab/index';
import { listedPollers } from './api';

type Promised = (string | RegExp)[];

export interface Form {
  /** Matches the command from its verb on. */
  is: RegExp;
  /** What its output must hold. `word` is the pattern's first group. */
  prints(context: { word: string; finding: Finding; lab: Lab; command: string }): Promised | Promise<Promised>;
  /** It changes something, so it runs only when a test asks, and that test checks the change. */
  mends?: true;
}

/** A finding offers several of these at once, so a test asks for each by name. */
export const remedies = {
  hold: { is: /^patch \w+\.temporal\.io\S+ .*"strategy":"Manual"/, prints: () => [/patched$/m], mends: true },
  handBack: { is: /^patch \w+\.temporal\.io\S+ .*"strategy":"(?!Manual)/, prints: () => [/patched$/m], mends: true },
  goBack: { is: /^patch \w+\.temporal\.io\S+ --type=json .*\/image"/, prints: () => [/patched$/m], mends: true },
  ramp: { is: /^worker deployment set-ramping-version .* --percentage /, prints: () => [/success/i], mends: true },
  removeRamp: { is: /^worker deployment set-ramping-version .* --delete /, prints: () => [/success/i], mends: true },
  promote: { is: /^worker deployment set-current-version /, prints: () => [/success/i], mends: true },
  describeRun: { is: /^workflow describe --workflow-id=(\S+) /, prints: ({ word }) => [word] },
  moveRuns: { is: /^workflow update-options --query /, prints: () => [/Started batch/], mends: true },
} satisfies Record<string, Form>;

/** A finding offers those of these together that it takes to hold a replica count against its autoscaler. */
export const scaling = {
  keepOne: {
    is: /^patch (scaledobjects|horizontalpod)\S+ .*"minReplica\w+":1/,
    prints: () => [/patched$/m],
    mends: true,
  },
  scaleUp: { is: /^scale deployment \S+ --replicas=1$/, prints: () => ['scaled'], mends: true },
  pause: { is: /^annotate scaledobjects.+paused-replicas=0 /, prints: () => ['annotated'], mends: true },
  deleteHpa: { is: /^delete horizontalpodautoscalers/, prints: () => ['deleted'], mends: true },
  stop: { is: /^scale deployment .+ --replicas=0$/, prints: () => ['scaled'], mends: true },
} satisfies Record<string, Form>;

export const releaseRouting: Form = {
  is: /^worker deployment manager-identity unset /,
  prints: () => [/success/i],
  mends: true,
};

/** Grouped by the test that must bring them up, in the `triage`, `commands` and `remedies` sweeps. */
export const forms = {
  remedies: Object.values(remedies),
  cutActivities: [scaling.keepOne],
  frozenWorker: [
    { is: /^logs \S+ -c worker --tail=100$/, prints: () => ['starting registry.example/'] },
    {
      is: /^task-queue describe --task-queue (\S+) /,
      prints: async ({ word, lab, command }) => [
        'pollers',
        ...(await listedPollers(lab, word, /legacy (\w+)/.exec(command)?.[1])),
      ],
    },
    { is: /^delete pod (\S+)( \w\S*)*$/, prints: ({ word }) => [`"${word}" deleted`], mends: true },
  ],
  foreignManager: [
    { is: /^logs -l \S+ -c manager /, prints: () => ['starting temporalio/temporal-worker-controller'] },
    { is: /^describe workerdeployments.temporal.io\/(\S+)$/, prints: ({ word }) => [word, 'Conditions:', 'Events:'] },
    { is: /^worker deployment describe --name (\S+) /, prints: ({ word }) => [word, /\d-\w{4} /] },
    releaseRouting,
  ],
  crashLoop: [
    { is: /^logs \S+ -c worker --previous --tail=100$/, prints: () => ['the lab made this container fail'] },
    { is: /^describe pods -l \S+$/, prints: ({ finding }) => [`${finding.name}-`, /Events:[\s\S]*Warning/] },
  ],
  somePods: [
    { is: /^logs -l \S+ --prefix --ignore-errors -c worker /, prints: () => [/^\[pod\/\S+ .*starting registry/m] },
    { is: /^describe pod (\S+)$/, prints: ({ word }) => [word, 'Events:'] },
  ],
  disruptions: [
    { is: /^get events --field-selector reason=(\w+) /, prints: ({ word }) => [new RegExp(`${word} +pod/`)] },
    { is: /^describe node (\S+)$/, prints: ({ word }) => [word, 'Conditions:'] },
    { is: /^delete pod (\S+) --wait=false$/, prints: ({ word }) => [`"${word}" deleted`], mends: true },
  ],
  scaledToZero: [
    { is: /^describe deployment,replicaset -l /, prints: () => ['NewReplicaSet:', /Controlled By: +Deployment/] },
    scaling.scaleUp,
  ],
  stuckGate: [{ is: /^workflow show --workflow-id /, prints: () => ['WorkflowExecutionStarted', /Workflow\w+Failed/] }],
  failingScaler: [
    { is: /^describe scaledobjects.keda.sh\/(\S+)$/, prints: ({ word }) => [word, /Events:[\s\S]*keda-operator/] },
  ],
  unversioned: [
    {
      is: /^get deployment \S+ -o 'jsonpath=/,
      prints: ({ finding: { namespace, name, buildId } }) => [
        `TEMPORAL_DEPLOYMENT_NAME=${namespace}/${name}\nTEMPORAL_WORKER_BUILD_ID=${buildId}\n`,
      ],
    },
  ],
  droppedQueue: [
    { is: /^worker deployment describe-version /, prints: () => [/kept +workflow/] },
    { is: /^workflow delete --workflow-id /, prints: () => [/succeeded/i], mends: true },
  ],
  unserved: [{ is: /^workflow list --query .*TaskQueue=/, prints: () => [/Running +\S+/] }],
  sunset: [
    { is: /^describe deployment (\S+)$/, prints: ({ word }) => [word, 'Replicas:', 'Conditions:'] },
    { is: /^workflow list --query /, prints: ({ finding }) => [new RegExp(`Running +${finding.name}-`)] },
    { is: /^delete scaledobjects.keda.sh\//, prints: () => ['deleted'], mends: true },
    scaling.pause,
    scaling.deleteHpa,
    scaling.stop,
    { is: /^worker deployment delete-version /, prints: () => [/success/i], mends: true },
  ],
  keda: [
    { is: /^describe workerresourcetemplates.temporal.io\/(\S+)$/, prints: ({ word }) => [word, 'ApplyFailed'] },
    { is: /^annotate scaledobjects.keda.sh\//, prints: () => ['annotated'], mends: true },
    { is: /^patch workerdeployments\S+ .*"replicas":null/, prints: () => [/patched$/m], mends: true },
    { is: /^patch workerresourcetemplates/, prints: () => [/patched$/m], mends: true },
  ],
  plainDeployment: [
    { is: /^describe horizontalpodautoscalers.autoscaling\/(\S+)$/, prints: () => ['FailedGetResourceMetric'] },
    { is: /^get pods -l \S+ -o 'custom-columns=/, prints: ({ finding }) => [new RegExp(`${finding.name}-.*@sha256:`)] },
    { is: /^patch workerdeployments\S+ .*"replicas":1/, prints: () => [/patched$/m], mends: true },
  ],
  unreadableSource: [
    { is: /^auth can-i /, prints: () => [/^yes$/m] },
    { is: /^version$/, prints: () => ['Server Version: v1.'] },
    { is: /^operator namespace describe /, prints: () => [/Name +default/] },
    { is: /^operator namespace list /, prints: () => [/Name +default/] },
    { is: /^get secret (\S+) --show-labels$/, prints: ({ word }) => [word, 'LABELS'] },
    { is: /^get services,pods -o wide$/, prints: () => [/^pod\//m] },
  ],
} satisfies Record<string, Form[]>;
