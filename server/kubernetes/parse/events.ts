import { z } from 'zod';
import { clip } from '@/lib/format/text';
import type { KubernetesEvent } from '@/lib/observation';
import { count, inNamespace, instant, maybe, message, metadata, objectKey, type Parser, section, text } from './wire';

const involvedObject = z.object({ kind: z.string(), name: z.string(), uid: text, fieldPath: text });

/** A Deployment's name, a hash and five characters. Kubernetes drops the last dash where the name grows too long. */
const podOfDeployment = /^(.+)-(?:[a-z0-9]{1,10}-[a-z0-9]{5}|[a-z0-9]{15})$/;
/** These matter after their pod has gone, when only its name ties them to a Deployment. */
const lastingReasons = ['Evicted', 'Preempted', 'Preempting'];

export function subjectKey(kind: string, namespace: string, name: string): string {
  return `${kind}/${objectKey(namespace, name)}`;
}

function containerIn(fieldPath: string | null): { container?: string } {
  const container = /^spec\.\w+\{(.+)\}$/.exec(fieldPath ?? '')?.[1];
  return container ? { container } : {};
}

/** The kubelet quotes a probe's command, with its variables expanded, or its URL. Either may hold a secret. */
function withoutProbeArguments(said: string): string {
  return said
    .replace(/(command (?:timed out: )?)"(?:[^"\\]|\\.?)*"?/gs, '$1"…"')
    .replace(/(https?:\/\/[^\s"?]*\?)[^\s"]*/g, '$1…');
}

export const eventParser: Parser<Omit<KubernetesEvent, 'buildId'>> = {
  ties: z
    .object({ metadata: inNamespace, involvedObject, type: text.catch(null), reason: text.catch(null) })
    .transform(({ metadata, involvedObject: subject, type, reason }) => {
      const isLasting = subject.kind === 'Pod' && lastingReasons.includes(reason ?? '');
      const workload = isLasting ? podOfDeployment.exec(subject.name)?.[1] : undefined;
      return {
        parent: subjectKey(subject.kind, metadata.namespace, subject.name),
        proof: subject.uid ?? undefined,
        ...(type && { eventType: type }),
        ...(workload && { selector: objectKey(metadata.namespace, workload) }),
      };
    }),
  value: z
    .object({
      metadata,
      involvedObject,
      type: text,
      reason: message,
      message: text,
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
      ...containerIn(wire.involvedObject.fieldPath),
      warning: wire.type === 'Warning',
      reason: wire.reason ?? '',
      message: clip(wire.reason === 'Unhealthy' ? withoutProbeArguments(wire.message ?? '') : (wire.message ?? '')),
      ...(wire.reportingComponent && { component: wire.reportingComponent }),
      count: wire.series.count || wire.count || 1,
      lastAt: wire.series.lastObservedTime ?? wire.lastTimestamp ?? wire.eventTime ?? wire.metadata.creationTimestamp,
    })),
};
