import { z } from 'zod';
import { crashLogSchema } from './crash-log';
import { controllerSchema, podSchema } from './kubernetes';
import { millis } from './limits';
import { watchStatusSchema } from './source';
import { temporalStatusSchema } from './temporal';

const readingSchema = watchStatusSchema.pick({ coverage: true, lastGoodAt: true, problem: true });

/** What one optional source holds. Unless it is `synced`, the items are at most what was last seen. */
export type PlatformReading<Item> = z.infer<typeof readingSchema> & { items: Item[] };

function readingOf<Item>(item: z.ZodType<Item>): z.ZodType<PlatformReading<Item>> {
  return readingSchema.extend({ items: z.array(item) });
}

const controllerPodSchema = podSchema.extend({
  namespace: z.string(),
  release: z.string().nullable(),
});
export type ControllerPod = z.infer<typeof controllerPodSchema>;

/** A `FailedMount` Event: a pod's own status says only `ContainerCreating`. */
const mountFailureSchema = z.object({
  namespace: z.string(),
  pod: z.string(),
  message: z.string(),
  lastAt: millis,
});
export type MountFailure = z.infer<typeof mountFailureSchema>;

const helmReleaseSchema = z.object({
  namespace: z.string(),
  name: z.string(),
});
export type HelmRelease = z.infer<typeof helmReleaseSchema>;

/** The little that we keep of a CustomResourceDefinition. */
const definitionSchema = z.object({
  name: z.string(),
  /** Null unless it has the label and both annotations that Helm asks for. */
  helmRelease: helmReleaseSchema.nullable(),
  /** Those of the release table's telltale fields that its schema has. */
  fields: z.array(z.string()),
});
export type Definition = z.infer<typeof definitionSchema>;

/** A validating webhook configuration of the controller's. */
const webhookSchema = z.object({
  name: z.string(),
  /** The namespace of the Service that it calls. */
  namespace: z.string(),
  resources: z.array(z.string()),
  hasCaBundle: z.boolean(),
  /** Whether a call that fails refuses the change. */
  failsClosed: z.boolean(),
  /** The cert-manager Certificate that its CA comes from, as `namespace/name`. */
  caFrom: z.string().nullable(),
});
export type Webhook = z.infer<typeof webhookSchema>;

/** The main Deployment of KEDA or of cert-manager. */
const addonSchema = z.object({
  namespace: z.string(),
  release: z.string().nullable(),
  version: z.string().nullable(),
});
export type Addon = z.infer<typeof addonSchema>;

const platformFactsSchema = z.object({
  /** Their coverage is that of the `controllers` watches. */
  controllers: z.array(controllerSchema),
  pods: readingOf(controllerPodSchema),
  mountFailures: readingOf(mountFailureSchema),
  /** The full names of the `temporal.io` resources that API discovery lists. */
  served: readingOf(z.string()),
  definitions: readingOf(definitionSchema),
  webhooks: readingOf(webhookSchema),
  keda: readingOf(addonSchema),
  certManager: readingOf(addonSchema),
});
export type PlatformFacts = z.infer<typeof platformFactsSchema>;

/** The facts that belong to no single deployment. Recordings hold it: a new field is optional or has a default. */
export const clusterObservationSchema = z.object({
  cluster: z.string(),
  /** The kubeconfig context, for suggested commands. Null in-cluster. */
  context: z.string().nullable(),
  server: z.string(),
  watches: z.array(watchStatusSchema),
  temporal: z.array(temporalStatusSchema),
  /** Absent from recordings that are older than the field. */
  platform: platformFactsSchema.optional(),
  /** Of the controller's pods, and only with --crash-logs. */
  crashLogs: z.array(crashLogSchema).optional(),
});
export type ClusterObservation = z.infer<typeof clusterObservationSchema>;
