import { z } from 'zod';
import type { WorkerDeployment } from '@/lib/observation';
import { many, type Parser, section } from './wire';

// Nothing validates the labels of a template inside a custom resource, and a bad one must not cost us the deployment.
const metadata = section({ labels: z.record(z.string(), z.unknown()) }).catch({ labels: {} });
const template = z.object({ metadata }).optional().catch(undefined);
const deployment = z.object({ template }).optional().catch(undefined);

/** The resource's own labels, and then those of its pod template, wherever its release of the controller has that. */
const labelSets = z
  .object({ metadata, spec: section({ template, deployment, workerGroups: many(z.object({ deployment })).catch([]) }) })
  .transform(({ metadata, spec }) => {
    const templates = [spec.deployment, spec, ...spec.workerGroups.map((group) => group.deployment)];
    return [metadata.labels, ...templates.map((each) => each?.template?.metadata.labels ?? {})];
  });

/** Adds the value of the first of these labels that is set. No other label is kept. */
export function withOwner(parser: Parser<WorkerDeployment>, keys: string[]): Parser<WorkerDeployment> {
  const field = labelSets.transform((sets) => {
    const values = sets.flatMap((labels) => keys.map((key) => labels[key]));
    const owner = values.find((value): value is string => typeof value === 'string' && value !== '');
    return owner === undefined ? {} : { owner };
  });
  return { ...parser, value: z.intersection(parser.value, field) };
}
