import type { FailureKind, Phase, Severity } from '../views';
import { FEWEST_FAILED, failsMore, ratio, type Share } from './evidence';
import { type Figures, failingSignal, type KindFigures, type Signal } from './figures';
import type { Diagnosis } from './memory-schema';
import { isWorse, type Pair, riseOf } from './worse';

/** A build whose work fails in one way, and what that is put down to. */
export interface Trouble extends Diagnosis {
  severity: Severity;
  signal: Signal;
}

/** The failures that so many clean runs would have held at the former rate show that it is over. */
const MISSING_FAILURES = 5;

/** The freshest figure that has enough runs behind it. */
function presentShare({ runs, lately, attempts }: KindFigures, kind: FailureKind): Share | null {
  if (kind !== 'workflows') return attempts && attempts.runs > 0 ? attempts : runs;
  return lately && lately.runs >= FEWEST_FAILED ? lately : runs;
}

/**
 * Whether the old build has begun to fail too, and the new one does about as badly. That lasts after the old build has
 * stopped getting work, for as long as the new one fails.
 */
export function failTogether(kind: FailureKind, pair: Pair, known: Diagnosis[]): Share | null {
  const { newer, older, stretch } = pair;
  const both = [newer.kinds[kind], older.kinds[kind]];
  // Attempts and runs do not compare.
  const haveAttempts = both.every(({ attempts }) => attempts && attempts.runs > 0);
  const [own, other = null] = both.map((figures) =>
    presentShare(haveAttempts ? figures : { ...figures, attempts: null }, kind),
  );
  if (!own || own.failed === 0) return null;
  const rise = riseOf(older.kinds[kind]);
  const isFarAbove = other !== null && failsMore(own, other) && ratio(own) > 2 * ratio(other);
  const isRamp = stretch.promotedAt === null;
  const standsOut = isRamp ? isWorse(kind, pair) : isFarAbove;
  if (rise && other && !standsOut && ratio(own) >= ratio(other) / 2) return rise.past;
  // The old build still gets work, and has recovered.
  if (isRamp && standsOut && isFarAbove) return null;
  const past = known.find(
    (each) => each.buildId === newer.buildId && each.kind === kind && each.cause === 'together',
  )?.past;
  return past && ratio(own) >= Math.max(0.1, 2 * ratio(past)) ? past : null;
}

function signalOf(figures: KindFigures, kind: FailureKind, isCompared: boolean, isKnown: boolean): Signal | null {
  const { runs, lately } = figures;
  // A sample that two builds share may hold only a few of this one's runs, which must not end its finding.
  const whole = isKnown && runs && runs.failed >= FEWEST_FAILED ? runs : failingSignal(figures);
  if (kind !== 'workflows' || !runs || !lately) return whole;
  const isOver = lately.failed === 0 && ratio(runs) * lately.runs >= MISSING_FAILURES;
  if (isCompared && whole) return isOver ? null : whole;
  return lately.failed >= FEWEST_FAILED ? { ...runs, ...lately } : null;
}

function failsMostly({ kinds }: Figures, kind: FailureKind, signal: Signal): boolean {
  const present = presentShare(kinds[kind], kind) ?? signal;
  if (kind === 'workflows') return ratio(present) >= 0.5;
  // A few runs that retry can make most of the attempts, so they must also be many beside the recent runs.
  const recent = kinds.workflows.lately?.runs ?? Infinity;
  return ratio(signal) >= 0.5 || (ratio(present) >= 0.5 && signal.failed >= recent / 2);
}

interface Case {
  figures: Figures;
  kind: FailureKind;
  phase: Phase;
  hasTraffic: boolean;
  isBlamed: boolean;
  /** The past that both builds have left, if they fail together. */
  together: Share | null;
  known: Diagnosis | undefined;
  /** Of the build that it replaces, whose failures have by now become part of the past. */
  replaced: Diagnosis | undefined;
}

/** A mend that fails as the broken build did carries on the same trouble. */
function carriesOn(replaced: Diagnosis | undefined, signal: Signal): Diagnosis | undefined {
  const wasBroken = replaced?.cause === 'worse' || replaced?.cause === 'sudden';
  return wasBroken && (!replaced.past || ratio(signal) >= 2 * ratio(replaced.past)) ? replaced : undefined;
}

function causeOf(
  { figures, kind, isBlamed, together, known, replaced }: Case,
  signal: Signal,
  isMost: boolean,
): Pick<Diagnosis, 'cause' | 'past'> {
  const rise = riseOf(figures.kinds[kind]);
  const lasting = known && known.cause !== 'steady' ? known : carriesOn(replaced, signal);
  const past = lasting?.past ?? rise?.past ?? null;
  if (isBlamed) return { cause: 'worse', past };
  if (together) return { cause: 'together', past: lasting?.past ?? together };
  return isMost && (rise || lasting) ? { cause: 'sudden', past } : { cause: 'steady', past: null };
}

export function diagnose(subject: Case): Trouble | null {
  const { figures, kind, phase, hasTraffic, isBlamed, together, known } = subject;
  const signal = signalOf(figures.kinds[kind], kind, isBlamed || together !== null, known !== undefined);
  if (!signal || (kind === 'workflows' && !hasTraffic && !figures.kinds.workflows.lately?.failed)) return null;
  const isMost = failsMostly(figures, kind, signal);
  const { cause, past } = causeOf(subject, signal, isMost);
  const found = { buildId: figures.buildId, kind, cause, past, signal };
  if (cause === 'steady') {
    if (kind === 'workflowTasks' && signal.unit === 'runs') return { ...found, severity: 'warning' };
    return isMost ? { ...found, severity: 'info' } : null;
  }
  // One run that retries every second makes as many attempts as a bad build.
  const isCritical = isMost && cause !== 'together' && phase !== 'draining' && signal.unit === 'runs';
  return { ...found, severity: isCritical ? 'critical' : 'warning' };
}
