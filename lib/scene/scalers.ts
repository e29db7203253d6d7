import { compareText } from '../format/text';
import type { Autoscaler, Condition, KubernetesEvent, Workload } from '../observation';
import { conditionOf } from '../observation';

export interface ScalerState extends Autoscaler {
  ready: boolean | null;
  /** It would bring its Deployment back from zero, were it not paused. */
  wakes: boolean;
  /** Why it does not scale as it should; null when it does. */
  error: string | null;
  errorAt: number | null;
}

/** It may put its Deployment at zero, and is free to scale it out again. */
export function allowsRest({ min, paused, pausedOnly }: ScalerState): boolean {
  return min === 0 && (!paused || pausedOnly === 'in');
}

/** The Deployment that it scales. */
export function scaledWorkload({ workload }: Autoscaler, workloads: Workload[]): Workload | undefined {
  return workloads.find(({ name }) => name === workload) ?? workloads[0];
}

/** An HPA says ScalingDisabled when its target rests at zero, which is no fault. */
function hpaFault(hpa: Autoscaler): Condition | undefined {
  return ['ScalingActive', 'AbleToScale']
    .map((type) => conditionOf(hpa.conditions, type))
    .find((condition) => condition?.status === false && !/^(ScalingDisabled|Backoff)/.test(condition.reason ?? ''));
}

function scaledObjectFault(scaler: Autoscaler): Condition | undefined {
  const ready = conditionOf(scaler.conditions, 'Ready');
  if (ready?.status === false || ready?.reason === 'PartialTriggerError') return ready;
  const fallback = conditionOf(scaler.conditions, 'Fallback');
  if (fallback?.status) return fallback;
  const hpaActive = conditionOf(scaler.conditions, 'HPAActive');
  return hpaActive?.status === false ? hpaActive : undefined;
}

function stateOf(scaler: Autoscaler, ownedHpa: Autoscaler | undefined, events: KubernetesEvent[]): ScalerState {
  const isKeda = scaler.kind === 'ScaledObject';
  const fault = isKeda ? (scaledObjectFault(scaler) ?? (ownedHpa && hpaFault(ownedHpa))) : hpaFault(scaler);
  // KEDA's conditions are generic: the real error is only in an Event.
  const event = events.find(
    (each) =>
      isKeda && each.objectKind === scaler.kind && each.objectName === scaler.name && /Failed$/.test(each.reason),
  );
  const hpaReady = conditionOf(scaler.conditions, 'ScalingActive') ? !fault : null;
  const ready = conditionOf(scaler.conditions, 'Ready');
  return {
    ready: isKeda ? (ready?.status ?? null) : hpaReady,
    // KEDA 2.20.0 and 2.20.1 fold the HPA's health into Ready, but waking is not the HPA's work.
    wakes: isKeda ? ready?.status === true || ready?.reason === 'HPAMetricsUnavailable' : hpaReady === true,
    error: fault ? (event?.message ?? fault.message ?? fault.reason ?? `${fault.type} is ${fault.status}`) : null,
    errorAt: fault ? (event?.lastAt ?? fault.changedAt) : null,
    ...scaler,
    paused: scaler.paused || conditionOf(scaler.conditions, 'Paused')?.status === true,
  };
}

/**
 * One version's autoscalers. The HPA that KEDA makes counts as part of its ScaledObject, and outlives it for a moment:
 * it stands for itself only where we cannot see ScaledObjects.
 */
export function scalerStates(scalers: Autoscaler[], events: KubernetesEvent[], seesAll: boolean): ScalerState[] {
  const owners = new Set(scalers.filter(({ kind }) => kind === 'ScaledObject').map(({ name }) => name));
  return scalers
    .filter((scaler) => scaler.ownedBy === null || !(seesAll || owners.has(scaler.ownedBy)))
    .map((scaler) =>
      stateOf(
        scaler,
        scalers.find((each) => each.ownedBy === scaler.name),
        events,
      ),
    )
    .sort((a, b) => compareText(a.name, b.name) || compareText(a.kind, b.kind));
}
