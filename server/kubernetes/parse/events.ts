import { z } from 'zod';
import type { KubernetesEvent } from '@/lib/observation';
import { count, inNamespace, instant, maybe, message, metadata, objectKey, type Parser, section, text } from './wire';

const involvedObject = z.object({ kind: z.string(), name: z.string(), uid: text });

export function subjectKey(kind: string, namespace: string, name: string): string {
  return `${kind}/${objectKey(namespace, name)}`;
}

export const eventParser: Parser<Omit<KubernetesEvent, 'buildId'>> = {
  ties: z.object({ metadata: inNamespace, involvedObject }).transform(({ metadata, involvedObject: subject }) => ({
    parent: subjectKey(subject.kind, metadata.namespace, subject.name),
    proof: subject.uid ?? undefined,
  })),
  value: z
    .object({
      metadata,
      involvedObject,
      type: text,
      reason: message,
      message,
      reportingComponent: text,
      count,
      lastTimestamp: maybe(instant),
      // The newer recorder, which KEDA uses, sets these two instead of the two above.
      eventTime: maybe(instant),
      series: section({ count, lastObservedTime: maybe(instant) }),
    })
    .transform((wire) => ({
      objectKind: wire.involvedObject.kind,
      objectName: wire.involvedObject.name,
      warning: wire.type === 'Warning',
      reason: wire.reason ?? '',
      message: wire.message ?? '',
      ...(wire.reportingComponent && { component: wire.reportingComponent }),
      count: wire.series.count || wire.count || 1,
      lastAt: wire.series.lastObservedTime ?? wire.lastTimestamp ?? wire.eventTime ?? wire.metadata.creationTimestamp,
    })),
};
