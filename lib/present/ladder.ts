import { named, type Phrase, say, toSentence } from '../format/sentence';
import { formatDuration, isoOrNull } from '../format/time';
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
    return rung(label, state, run.closedAt ?? run.startedAt, { note: run.failure, url: runUrl(scene.site, run) });
  });
}

/** The steps of the target's present rollout, as opposed to an earlier life of the same build. */
function presentSteps({ memory }: Version): Step[] {
  return memory.steps.slice(memory.steps.findLastIndex(({ phase }) => !['ramping', 'current'].includes(phase)) + 1);
}

function rampRungs(scene: Scene, target: Version, progress: Progress | null): LadderStep[] {
  const taken = presentSteps(target).filter(({ phase }) => phase === 'ramping');
  const label = ({ percentage, pauseMs }: RampStep): string => `Ramp ${percentage}% for ${formatDuration(pauseMs)}`;
  if (!progress?.steps.length) {
    const planned = (step: Step): RampStep | undefined =>
      scene.resource?.steps.find((each) => each.percentage === step.percentage);
    return taken.map((step) => {
      const plan = planned(step);
      const isActive = target.phase === 'ramping' && step === taken.at(-1);
      return rung(
        plan ? label(plan) : `Ramp${step.percentage === null ? '' : ` ${step.percentage}%`}`,
        isActive ? 'active' : 'done',
        step.at,
      );
    });
  }
  const expected = forecast(progress);
  return progress.steps.map((step, index) => {
    const takenAt = taken.findLast(({ percentage }) => percentage === step.percentage)?.at;
    if (index < progress.active) return rung(label(step), 'done', takenAt);
    if (index === progress.active) return rung(label(step), 'active', takenAt, { endsAt: isoOrNull(progress.dueAt) });
    return rung(label(step), 'upcoming', expected.find((each) => each.step === step)?.at);
  });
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
  if (old.phase === 'pruned') return [rung(label, 'done', old.memory.steps.at(-1)?.at)];
  const sunset = sunsetOf(scene, old);
  if (sunset) {
    return [rung(label, 'active', old.memory.steps.at(-1)?.at, { endsAt: isoOrNull(sunset.deletionAt) })];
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
    : rung('Current', 'done', target.memory.steps.findLast(({ phase }) => phase === 'current')?.at);
  const registered = target.registered || !progress;
  return [
    rung(
      registered ? 'Workers registered' : 'Workers register',
      registered ? 'done' : 'active',
      target.memory.registeredAt,
    ),
    ...gateRungs(scene, target, progress),
    ...rampRungs(scene, target, progress),
    promotion,
    ...sunsetRung(scene, target),
  ];
}
