import { compareText } from '../format/text';
import { MINUTE } from '../format/time';
import type { Autoscaler, Condition, KubernetesEvent, Workload } from '../observation';
import { conditionOf } from '../observation';

export interface ScalerState extends Autoscaler {
  ready: boolean | null;
  /** It would bring its Deployment back from zero, were it not paused. */
  wakes: boolean;
  /** Why it does not scale as it should; null when it does. */
  error: string | null;
  errorAt: number | null;
  /** The error is the one that any build causes until it registers. */
  lacksBuild: boolean;
}

const versionNotFound = /Version not found/i;
/** An HPA's words for a metric that has no series yet. */
const noSeries = /no metrics returned|did not receive metrics|no pods returned/i;

/** It may put its Deployment at zero, and is free to scale it out again. */
export function allowsRest({ min, paused, pausedOnly }: ScalerState): boolean {
  return min === 0 && (!paused || pausedOnly === 'in');
}

/** It can bring its Deployment back from a zero that someone else has set. */
export function revives(scaler: ScalerState): boolean {
  const isFree = !scaler.paused || scaler.pausedOnly === 'in';
  return scaler.wakes && isFree && (scaler.kind === 'ScaledObject' || scaler.min === 0);
}

/** The Deployment that it scales. */
export function scaledWorkload({ workload }: Autoscaler, workloads: Workload[]): Workload | undefined {
  return workloads.find(({ name }) => name === workload) ?? workloads[0];
}

/** An HPA says ScalingDisabled when someone else has put its target at zero, which is no fault of its own. */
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

/** KEDA could not take up the spec, which no later poll mends. */
export function isRejected({ conditions }: Autoscaler): boolean {
  return conditionOf(conditions, 'Ready')?.reason === 'ScaledObjectCheckFailed';
}

/** KEDA's conditions are mostly generic, and the real error is only in an Event. `events` has the newest first. */
function tellingEvent(scaler: Autoscaler, fault: Condition, events: KubernetesEvent[]): KubernetesEvent | undefined {
  const failures = events.filter(
    ({ objectKind, objectName, reason }) =>
      objectKind === 'ScaledObject' && objectName === scaler.name && /Failed$/.test(reason),
  );
  const real = failures.filter(({ message }) => !versionNotFound.test(message));
  if (isRejected(scaler)) {
    // Newer releases put the error after the step that failed, and older ones name only the step.
    const said = fault.message ?? '';
    return real.find(({ message }) => (said.includes(': ') ? message === said : message !== said));
  }
  // Each trigger reports for itself, so one that waits for the build must not hide one that fails.
  const [newest] = failures;
  const beside = real.find(({ lastAt }) => scaler.triggers.length > 1 && (newest?.lastAt ?? 0) - lastAt < MINUTE);
  return beside ?? newest;
}

function stateOf(scaler: Autoscaler, ownedHpa: Autoscaler | undefined, events: KubernetesEvent[]): ScalerState {
  const isKeda = scaler.kind === 'ScaledObject';
  const fault = isKeda ? (scaledObjectFault(scaler) ?? (ownedHpa && hpaFault(ownedHpa))) : hpaFault(scaler);
  const event = isKeda && fault ? tellingEvent(scaler, fault, events) : undefined;
  const error = fault ? (event?.message ?? fault.message ?? fault.reason ?? `${fault.type} is ${fault.status}`) : null;
  const scaling = conditionOf(scaler.conditions, 'ScalingActive');
  const hpaReady = scaling ? !fault : null;
  const ready = conditionOf(scaler.conditions, 'Ready');
  // KEDA 2.20.0 and 2.20.1 fold the HPA's health into Ready, but waking is not the HPA's work.
  const kedaWakes = ready?.status === true || ready?.reason === 'HPAMetricsUnavailable';
  return {
    ready: isKeda ? (ready?.status ?? null) : hpaReady,
    // An HPA disables itself at a zero that is not its own doing.
    wakes: isKeda ? kedaWakes : scaling?.status === true && !fault,
    error,
    errorAt: fault ? (event?.lastAt ?? fault.changedAt) : null,
    lacksBuild: (isKeda ? versionNotFound : noSeries).test(error ?? ''),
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
