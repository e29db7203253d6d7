import { HOUR, SECOND } from '../format/time';
import { conditionOf, type Workload } from '../observation';
import type { RetriedActivity } from '../observation/retries';
import { thresholds } from '../settings/thresholds';
import type { ScalerMemory, Zero } from './scaler-memory-schema';
import { type ScalerState, scaledWorkload } from './scalers';
import type { Context, VersionFacts } from './scene';

const KEPT_ZEROS = 6;
const KEPT_MS = 6 * HOUR;
/** A worker can report its shutdown before the watch tells us of the scale-down. */
const WATCH_LAG_MS = 2 * SECOND;
/** Keeps a failure in the next pod's first moments out of the stretch, should the clocks differ. */
const WAKE_MARGIN_MS = 5 * SECOND;

export function zerosOf({ memory }: VersionFacts, { name }: ScalerState): Zero[] {
  return memory.scalers.find((each) => each.name === name)?.zeros ?? [];
}

function isUnregistered({ sees, temporal }: Context, buildId: string): boolean {
  const versions = temporal?.routing?.versions ?? [];
  return sees.routing && !versions.some((each) => each.buildId === buildId && each.status !== 'created');
}

function trackTrouble(
  context: Context,
  { error, lacksBuild, buildId }: ScalerState,
  before: ScalerMemory | undefined,
): Partial<ScalerMemory> {
  const { now } = context;
  const trouble = before?.trouble ?? null;
  const spells = before?.spells ?? (trouble ? { sinceAt: trouble.sinceAt, endedAt: null, count: 1 } : undefined);
  const recent = spells && now - (spells.endedAt ?? now) <= thresholds.findingReturnMs ? spells : undefined;
  if (error === null) {
    // Each of KEDA's reconciles sets Ready, though its next poll must fail again.
    if (trouble && recent?.lacksBuild && isUnregistered(context, buildId)) return { trouble, spells };
    return recent ? { spells: { ...recent, endedAt: recent.endedAt ?? now } } : {};
  }
  // The wait for a new build is normal, so it is neither counted nor joined with real trouble.
  const joined = trouble || Boolean(recent?.lacksBuild) === lacksBuild ? recent : undefined;
  const count = joined ? joined.count + (trouble || lacksBuild ? 0 : 1) : 1;
  return {
    trouble: { sinceAt: trouble?.sinceAt ?? now, error },
    spells: { sinceAt: joined?.sinceAt ?? now, endedAt: null, count, lacksBuild },
  };
}

function asksForReplicas({ kind, conditions }: ScalerState): boolean {
  return kind === 'ScaledObject'
    ? conditionOf(conditions, 'Active')?.status !== false
    : conditionOf(conditions, 'ScaledToZero')?.status !== true;
}

function trackZeros(scaler: ScalerState, wanted: number | undefined, before: Zero[], now: number): Zero[] {
  const zeros = before.filter(({ untilAt }) => now - (untilAt ?? now) < KEPT_MS);
  const last = zeros.at(-1);
  if (wanted === 0 && last?.untilAt !== null) {
    // Harmless scale-downs must not push out the two that would show a pattern.
    const cuts = zeros.filter(({ cut }) => cut).slice(-2);
    const kept = zeros.filter((zero, index) => index > zeros.length - KEPT_ZEROS || cuts.includes(zero));
    return [...kept, { at: now, untilAt: null, asked: false, cooldownMs: scaler.cooldownMs }];
  }
  if (!wanted || !last) return zeros;
  return zeros.with(-1, { ...last, untilAt: last.untilAt ?? now, asked: last.asked || asksForReplicas(scaler) });
}

/** The attempt was last alive before any new pod could take it, and failed after the scale-down. */
function wasCutBy(
  { at, untilAt, unseenAt = Infinity }: Zero,
  { aliveAt, failedAt }: RetriedActivity,
  lagMs: number,
): boolean {
  const endAt = untilAt === null ? Infinity : untilAt - Math.min(WAKE_MARGIN_MS, (untilAt - at) / 2);
  return failedAt + lagMs >= at - WATCH_LAG_MS && aliveAt + lagMs <= Math.min(endAt, unseenAt);
}

function noteCuts({ temporal, clockLagMs }: Context, buildId: string, memory: ScalerMemory): ScalerMemory {
  const reading = temporal?.retries?.find((each) => each.buildId === buildId);
  const { zeros, lastLook } = memory;
  if (!reading || !zeros || reading.readAt <= (lastLook?.at ?? 0)) return memory;
  // A long timeout spans several scale-downs, but ends one attempt.
  const found = reading.activities.map((cut) => ({ cut, zero: zeros.find((zero) => wasCutBy(zero, cut, clockLagMs)) }));
  const cutBy = (zero: Zero): RetriedActivity | undefined => found.find((each) => each.zero === zero)?.cut;
  return {
    ...memory,
    zeros: zeros.map((zero) => ({ ...zero, cut: zero.cut ?? cutBy(zero) })),
    lastLook: { at: reading.readAt, misses: zeros.some(cutBy) ? 0 : (lastLook?.misses ?? 0) + 1 },
  };
}

export function scalerAfterStop(memory: ScalerMemory, stoppedAt: number): ScalerMemory {
  const last = memory.zeros?.at(-1);
  return last?.untilAt === null
    ? { ...memory, zeros: memory.zeros?.with(-1, { unseenAt: stoppedAt, ...last }) }
    : memory;
}

/** Brings what we remember of one version's autoscalers up to date. */
export function trackScalers(
  context: Context,
  scalers: ScalerState[],
  workloads: Workload[],
  known: ScalerMemory[],
): ScalerMemory[] {
  const { now } = context;
  return scalers.map((scaler) => {
    const { name, buildId } = scaler;
    const before = known.find((each) => each.name === name);
    const zeros = trackZeros(scaler, scaledWorkload(scaler, workloads)?.wanted, before?.zeros ?? [], now);
    const rests = zeros.length > 0 && { zeros, lastLook: before?.lastLook };
    return noteCuts(context, buildId, { name, trouble: null, ...trackTrouble(context, scaler, before), ...rests });
  });
}
