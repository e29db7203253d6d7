import { z } from 'zod';
import type { ClusterObservation, PlatformReading } from '@/lib/observation';
import { coverage, flag, many, maybeMillis, maybeText, millis, problem, record, text } from './fields';
import { kubernetes, watches } from './kubernetes';
import { temporalStatuses } from './temporal';

function reading<Item>(items: z.ZodType<Item[]>): z.ZodType<PlatformReading<Item>> {
  return record({ coverage, lastGoodAt: maybeMillis, problem, items });
}

const addons = reading(many({ namespace: text, release: maybeText, version: maybeText }));

const platform = record({
  controllers: kubernetes.shape.controllers,
  pods: reading(z.array(kubernetes.shape.pods.element.extend({ namespace: text, release: maybeText }))),
  mountFailures: reading(many({ namespace: text, pod: text, message: text, lastAt: millis })),
  served: reading(z.array(text)),
  definitions: reading(
    many({ name: text, helmRelease: record({ namespace: text, name: text }).nullable(), fields: z.array(text) }),
  ),
  webhooks: reading(
    many({
      name: text,
      namespace: text,
      resources: z.array(text),
      hasCaBundle: flag,
      failsClosed: flag,
      caFrom: maybeText,
    }),
  ),
  keda: addons,
  certManager: addons,
});

export const clusterSchema: z.ZodType<ClusterObservation> = record({
  cluster: text,
  context: maybeText,
  server: text,
  watches,
  temporal: temporalStatuses,
  platform: platform.optional(),
});
