import { z } from 'zod';
import type { ClusterAssessment } from '@/lib/assess/cluster';
import type { ClusterMoment, DeploymentMoment } from '@/lib/history/moments';
import { emptyMemory, type Memory, type TrackedFinding } from '@/lib/scene/memory';
import { memorySchema, trackedFindingSchema } from '@/lib/scene/memory-schema';
import { deploymentSchema, deploymentSummarySchema } from '@/lib/views/deployment';
import { statusSchema } from '@/lib/views/fleet';

const clusterMoment = statusSchema.pick({ listing: true, sources: true, findings: true, clusters: true });
export const clusterMomentSchema: z.ZodType<ClusterMoment> = clusterMoment;

export const deploymentMomentSchema: z.ZodType<DeploymentMoment> = deploymentSchema
  .omit({ versions: true })
  .extend(deploymentSummarySchema.pick({ queues: true, builds: true, pods: true }).shape);

const assessmentSchema: z.ZodType<ClusterAssessment> = clusterMoment.extend({ memory: z.array(trackedFindingSchema) });

/** What a monitor shows of one deployment, or of its cluster. */
export const verdictSchema = z.union([
  z.object({ view: deploymentSchema, listed: z.boolean() }),
  z.object({ assessment: assessmentSchema }),
]);
export type Verdict = z.infer<typeof verdictSchema>;

function intactItems<Item>(schema: z.ZodType<Item>, stored: unknown): Item[] {
  return Array.isArray(stored) ? stored.flatMap((item) => schema.safeParse(item).data ?? []) : [];
}

/** Damage costs only the field that it is in, or in a list, only that version, pod or finding. */
export function parseMemory(stored: unknown): { memory: Memory; isDamaged: boolean } {
  const whole = memorySchema.safeParse(stored);
  if (whole.success) return { memory: whole.data, isDamaged: false };
  const intact = Object.entries(memorySchema.shape).flatMap(([name, schema]) => {
    const field: unknown = Object(stored)[name];
    if (schema instanceof z.ZodArray) return [[name, intactItems<unknown>(schema.element, field)]];
    const { success, data } = schema.safeParse(field);
    return success ? [[name, data]] : [];
  });
  return { memory: { ...emptyMemory, ...Object.fromEntries(intact) }, isDamaged: true };
}

/** A cluster's platform findings. Damage costs only the finding that it is in. */
export function parseFindings(stored: unknown): { findings: TrackedFinding[]; isDamaged: boolean } {
  const findings = intactItems(trackedFindingSchema, stored);
  return { findings, isDamaged: !Array.isArray(stored) || findings.length < stored.length };
}
