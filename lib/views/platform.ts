import { z } from 'zod';
import { crdKinds } from '../releases/releases';
import { time } from './common';

const helmReleaseSchema = z.object({ namespace: z.string(), name: z.string() });

const controllerPodSchema = z.object({
  name: z.string(),
  version: z.string().nullable(),
  ready: z.boolean(),
  status: z.string().describe('Such as Running or CrashLoopBackOff'),
  trouble: z.string().nullable().describe('Why it fails, as a clause'),
  restarts: z.number(),
  createdAt: time,
});
export type ControllerPodView = z.infer<typeof controllerPodSchema>;

const controllerSchema = z.object({
  namespace: z.string(),
  name: z.string().describe('Of its Deployment'),
  release: z.string().nullable().describe('Its Helm release'),
  version: z.string().nullable().describe('What its Deployment asks for; during an upgrade some pods run another'),
  state: z.enum(['up', 'upgrading', 'down', 'unknown']),
  freezesStatuses: z.boolean().describe('It is down, and no other controller watches its namespaces'),
  watchNamespaces: z.array(z.string()).nullable().describe('Empty for all; null when Rollcall cannot tell'),
  pods: z.array(controllerPodSchema).describe('At most ten, those that fail first'),
  missingCrds: z.array(z.enum(crdKinds)),
  certManagerSubchart: z.boolean().nullable().describe('Its Helm release also installs cert-manager'),
});
export type ControllerView = z.infer<typeof controllerSchema>;

const reason = z.string().optional();

export const clusterSchema = z.object({
  cluster: z.string(),
  context: z.string().nullable().describe('The kubeconfig context that commands name'),
  partial: z.boolean().optional().describe('The viewer may see only some of its namespaces'),
  controllers: z.array(controllerSchema),
  crds: z.array(
    z.object({
      kind: z.enum(crdKinds),
      served: z.boolean().nullable(),
      needed: z.boolean().nullable().describe('Null without a controller release that Rollcall knows'),
      helmRelease: helmReleaseSchema.nullable(),
    }),
  ),
  crdChartFloor: z.string().nullable().describe('The CRDs are from this chart version or a later one'),
  webhooks: z.array(z.object({ name: z.string(), hasCaBundle: z.boolean() })),
  keda: z.object({ installed: z.boolean().nullable(), version: z.string().nullable() }),
  certManager: z.object({ installed: z.boolean().nullable(), version: z.string().nullable() }),
  unseen: z
    .object({
      controllers: reason,
      pods: reason,
      mountFailures: reason,
      served: reason,
      definitions: reason,
      webhooks: reason,
      keda: reason,
      certManager: reason,
    })
    .describe('For each part that Rollcall cannot see now, why, with the permission that is missing'),
});
export type ClusterView = z.infer<typeof clusterSchema>;

const planStepSchema = z.object({
  kind: z.enum(['prepare', 'adopt', 'crds', 'controller', 'stop', 'check']),
  release: z.string().nullable().describe('The controller version that this step leads to'),
  summary: z.string(),
  detail: z.string().optional(),
  commands: z.array(z.string()).describe('In order, shell-quoted, with the real names filled in'),
  url: z.string().optional().describe("Upstream's own guide"),
});
export type PlanStep = z.infer<typeof planStepSchema>;

export const upgradePlanSchema = z.object({
  cluster: z.string(),
  controller: z.string().nullable().describe('namespace/name of its Deployment'),
  from: z.string().nullable(),
  to: z.string(),
  summary: z.string(),
  steps: z.array(planStepSchema).describe('In order. Empty when there is nothing to do, or no plan can be made'),
  blockers: z.array(z.object({ summary: z.string() })).describe('What stands in the way now'),
  unchecked: z.array(z.object({ summary: z.string() })).describe('What might, and Rollcall cannot see'),
});
export type UpgradePlan = z.infer<typeof upgradePlanSchema>;
