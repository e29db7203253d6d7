import { createHash } from 'node:crypto';
import type { Transition } from '@/lib/alerts/transitions';
import { clip } from '@/lib/format/text';
import { iso } from '@/lib/format/time';
import { pageUrl } from '@/lib/links/urls';
import { type KubernetesEvent, kindName, type WorkerDeployment } from '@/lib/observation';
import type { DeploymentRef } from '@/lib/observation/ref';

const COMPONENT = 'rollcall';

/** A core/v1 Event. Its name comes from the transition, so the API server refuses a second one. */
export function eventManifest(
  ref: DeploymentRef,
  { uid, legacy }: WorkerDeployment,
  { key, type, reason, buildId, at, text }: Transition,
  linkBase: string,
): object {
  const { namespace, name } = ref;
  const hash = createHash('sha256').update(`${uid}\n${key}`).digest('hex').slice(0, 16);
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { namespace, name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${COMPONENT}-${hash}` },
    involvedObject: { apiVersion: 'temporal.io/v1alpha1', kind: kindName(legacy !== undefined), namespace, name, uid },
    type,
    reason,
    message: `${clip(text, 300)} See ${linkBase}${pageUrl.version(ref, buildId)}`,
    source: { component: COMPONENT },
    reportingComponent: COMPONENT,
    firstTimestamp: iso(at),
    lastTimestamp: iso(at),
    count: 1,
  };
}

/** Whether an Event is by a Rollcall: also by another instance, which may know the cluster by another name. */
export function isOwnEvent({ component }: KubernetesEvent): boolean {
  return component === COMPONENT;
}
