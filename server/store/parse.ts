import { z } from 'zod';
import type { ClusterAssessment } from '@/lib/assess/cluster';
import type { ClusterMoment, DeploymentMoment } from '@/lib/history/moments';
import {
  upgradeCluster,
  upgradeDeployment,
  upgradeFinding,
  upgradeTrackedFinding,
  upgradeVersion,
  upgradeView,
} from '@/lib/history/upgrade';
import { emptyMemory, type Memory, type TrackedFinding } from '@/lib/scene/memory';
import { memorySchema, shelfSchema, trackedFindingSchema } from '@/lib/scene/memory-schema';
import type { Finding, VersionView } from '@/lib/views';
import { deploymentSchema, deploymentSummarySchema } from '@/lib/views/deployment';
import { findingSchema } from '@/lib/views/finding';
import { statusSchema } from '@/lib/views/fleet';
import { versionSchema } from '@/lib/views/version';
import { linesOf } from './shelf';

/** Takes the rows of the first release too. One that is too damaged to upgrade is left for the schema to refuse. */
function upgraded<Row>(schema: z.ZodType<Row>, upgrade: (row: Row) => Row): z.ZodType<Row> {
  return z.preprocess((row) => {
    try {
      return upgrade(row as Row);
    } catch {
      return row;
    }
  }, schema);
}

const clusterMoment = statusSchema.pick({
  listing: true,
  stalled: true,
  sources: true,
  findings: true,
  clusters: true,
});
export const clusterMomentSchema = upgraded<ClusterMoment>(clusterMoment, upgradeCluster);

export const deploymentMomentSchema = upgraded<DeploymentMoment>(
  deploymentSchema
    .omit({ versions: true })
    .extend(deploymentSummarySchema.pick({ queues: true, builds: true, pods: true }).shape),
  (moment) => upgradeDeployment(moment, moment.builds),
);

/** Only the findings of a deployment's moment, and of those only what says in a sentence what was wrong. */
export const findingsMomentSchema = z.object({
  findings: z.array(
    upgraded<Finding>(findingSchema, (finding) => ({
      ...upgradeFinding(finding),
      evidence: [],
      nextSteps: [],
      links: [],
      ...(finding.crash && { crash: { ...finding.crash, output: null } }),
    })),
  ),
});

export function versionMomentSchema(deployment: DeploymentMoment): z.ZodType<VersionView> {
  return upgraded(versionSchema, (version) => upgradeVersion(version, deployment, deployment.builds));
}

const storedFinding = upgraded(trackedFindingSchema, upgradeTrackedFinding);
const storedShelf = shelfSchema.refine(({ versions, packed }) => {
  try {
    return linesOf(packed).length === versions.length;
  } catch {
    return false;
  }
});
const storedMemory = memorySchema.extend({ findings: z.array(storedFinding), shelf: storedShelf.optional() });

/** What a monitor shows of one deployment, or of its cluster. */
export const verdictSchema = z.union([
  z.object({ view: upgraded(deploymentSchema, upgradeView), listed: z.boolean() }),
  z.object({
    assessment: upgraded<ClusterAssessment>(clusterMoment.extend({ memory: z.array(storedFinding) }), upgradeCluster),
  }),
]);
export type Verdict = z.infer<typeof verdictSchema>;

function intactItems<Item>(schema: z.ZodType<Item>, stored: unknown): Item[] {
  return Array.isArray(stored) ? stored.flatMap((item) => schema.safeParse(item).data ?? []) : [];
}

/** Damage costs only the field that it is in, or in a list, only that version, pod or finding. */
export function parseMemory(stored: unknown): { memory: Memory; isDamaged: boolean } {
  const whole = storedMemory.safeParse(stored);
  if (whole.success) return { memory: whole.data, isDamaged: false };
  const intact = Object.entries(storedMemory.shape).flatMap(([name, schema]) => {
    const field: unknown = Object(stored)[name];
    if (schema instanceof z.ZodArray) return [[name, intactItems<unknown>(schema.element, field)]];
    const { success, data } = schema.safeParse(field);
    return success ? [[name, data]] : [];
  });
  return { memory: { ...emptyMemory, ...Object.fromEntries(intact) }, isDamaged: true };
}

/** A cluster's platform findings. Damage costs only the finding that it is in. */
export function parseFindings(stored: unknown): { findings: TrackedFinding[]; isDamaged: boolean } {
  const findings = intactItems(storedFinding, stored);
  return { findings, isDamaged: !Array.isArray(stored) || findings.length < stored.length };
}
