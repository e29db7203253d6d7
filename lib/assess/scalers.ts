import type { Autoscaler, Condition, KubernetesEvent } from '../observation';
import { compareText } from '../text';

export interface ScalerState extends Autoscaler {
  ready: boolean | null;
  /** Why it does not scale as it should; null when it does. */
  error: string | null;
  errorAt: number | null;
}

export function conditionOf(conditions: Condition[], type: string): Condition | undefined {
  return conditions.find((condition) => condition.type === type);
}

export function newestFirst(events: KubernetesEvent[]): KubernetesEvent[] {
  return events.toSorted(
    (a, b) => b.lastAt - a.lastAt || compareText(a.objectName, b.objectName) || compareText(a.message, b.message),
  );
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
  return {
    ...scaler,
    paused: scaler.paused || conditionOf(scaler.conditions, 'Paused')?.status === true,
    ready: isKeda ? (conditionOf(scaler.conditions, 'Ready')?.status ?? null) : hpaReady,
    error: fault ? (event?.message ?? fault.message ?? fault.reason ?? `${fault.type} is ${fault.status}`) : null,
    errorAt: fault ? (event?.lastAt ?? fault.changedAt) : null,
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
