import { named, type Phrase, say, toSentence } from '../format/sentence';
import { formatDuration, formatSpan, isoOrNull } from '../format/time';
import { runUrl } from '../links/temporal-ui';
import type { RampStep } from '../observation';
import { gateOutcome, hasFailed } from '../scene/gates';
import type { Step } from '../scene/memory';
import type { Scene, Version } from '../scene/scene';
import { forecast, type Progress, sunsetOf } from '../scene/schedule';
import type { LadderStep } from '../views';

function rung(
  label: Phrase,
  state: LadderStep['state'],
  at?: number | null,
  more: Partial<LadderStep> = {},
): LadderStep {
  const { text, marks } = toSentence(label);
  return { label: text, labelMarks: marks, state, at: isoOrNull(at), endsAt: null, note: null, url: null, ...more };
}

function recordedRung(
  label: Phrase,
  state: LadderStep['state'],
  step: Step | undefined,
  more: Partial<LadderStep> = {},
): LadderStep {
  return rung(label, state, step?.at, step?.timing === 'approximate' ? { ...more, approximate: true } : more);
}

function gateRungs(scene: Scene, target: Version, progress: Progress | null): LadderStep[] {
  const type = scene.resource?.gateWorkflowType;
  if (target.gates.length === 0) {
    const waits = progress && progress.gate !== 'none';
    if (!type || (!progress && target.phase === 'current')) return [];
    return [rung(`Gate ${type}`, waits ? (target.registered ? 'active' : 'upcoming') : 'skipped')];
  }
  return target.gates.map((run) => {
    const where = target.gates.length > 1 ? ` on ${run.taskQueue}` : '';
    const state = hasFailed(run) ? 'failed' : run.status === 'Running' ? 'active' : 'done';
    const label = `Gate ${run.workflowType ?? type ?? 'workflow'}${where} ${gateOutcome[run.status]}`;
    const ofRun = { note: run.failure, url: runUrl(scene.site, run), runId: run.runId };
    return rung(label, state, run.closedAt ?? run.startedAt, ofRun);
  });
}

/** The steps of the target's present rollout, as opposed to an earlier life of the same build. */
function presentSteps({ memory }: Version): Step[] {
  return memory.steps.slice(memory.steps.findLastIndex(({ phase }) => !['ramping', 'current'].includes(phase)) + 1);
}

function plannedLabel({ percentage, pauseMs }: RampStep): string {
  return `Ramp ${percentage}% for ${formatDuration(pauseMs)}`;
}

/** A step that is over shows how long it took, since the spec may have changed by now. */
function takenLabel(step: Step, next: Step | undefined): string {
  if (step.percentage === null) return 'Ramp';
  if (!next || next.unknown) return `Ramp ${step.percentage}%`;
  const isGuess = step.timing === 'approximate' || next.timing === 'approximate';
  return `Ramp ${step.percentage}% for ${isGuess ? 'about ' : ''}${formatSpan(step.at, next.at)}`;
}

function rampRungs(target: Version, progress: Progress | null): LadderStep[] {
  const steps = presentSteps(target);
  const plan = progress?.steps[progress.active];
  const taken = steps.flatMap((step, index): LadderStep[] => {
    if (step.phase !== 'ramping') return [];
    const next = steps[index + 1];
    if (next || target.phase !== 'ramping') return [recordedRung(takenLabel(step, next), 'done', step)];
    const label = plan?.percentage === step.percentage ? plannedLabel(plan) : takenLabel(step, next);
    return [recordedRung(label, 'active', step, { endsAt: isoOrNull(plan && progress?.dueAt) })];
  });
  const upcoming = progress ? forecast(progress) : [];
  return [...taken, ...upcoming.flatMap(({ step, at }) => (step ? [rung(plannedLabel(step), 'upcoming', at)] : []))];
}

/** The build that was current before the present one. After a rollback, that is the newer build. */
function lastReplaced({ versions, current }: Scene): Version | undefined {
  const currentAt = ({ memory }: Version): number => memory.steps.findLast(({ phase }) => phase === 'current')?.at ?? 0;
  return versions
    .filter((each) => each !== current && currentAt(each) > 0)
    .sort((a, b) => currentAt(b) - currentAt(a))[0];
}

function sunsetRung(scene: Scene, target: Version): LadderStep[] {
  const { resource, current } = scene;
  const old = current === target ? lastReplaced(scene) : current;
  if (!resource || !old) return [];
  const label = say`${named(old.buildId)} drains, scales down, is pruned`;
  if (old.phase === 'pruned') return [recordedRung(label, 'done', old.memory.steps.at(-1))];
  const sunset = sunsetOf(scene, old);
  if (sunset) {
    return [recordedRung(label, 'active', old.memory.steps.at(-1), { endsAt: isoOrNull(sunset.deletionAt) })];
  }
  const note = `pruned ${formatDuration(resource.scaledownDelayMs + resource.deleteDelayMs)} after it drains`;
  return [rung(label, old === current ? 'upcoming' : 'active', null, { note })];
}

/** The steps of the target's rollout: those taken, the present one and those to come. */
export function ladderOf(scene: Scene, progress: Progress | null): LadderStep[] {
  const { target } = scene;
  if (!target || !scene.resource) return [];
  const promotion = progress
    ? rung('Current', 'upcoming', forecast(progress).at(-1)?.at, {
        note: progress.manual ? 'when promoted by hand' : null,
      })
    : recordedRung(
        'Current',
        'done',
        target.memory.steps.findLast(({ phase }) => phase === 'current'),
      );
  const registered = target.registered || !progress;
  return [
    rung(
      registered ? 'Workers registered' : 'Workers register',
      registered ? 'done' : 'active',
      target.memory.registeredAt,
    ),
    ...gateRungs(scene, target, progress),
    ...rampRungs(target, progress),
    promotion,
    ...sunsetRung(scene, target),
  ];
}
