import { hasFailed } from '../assess/gates';
import type { Step } from '../assess/memory';
import type { Scene, Version } from '../assess/scene';
import { type Progress, progressOf, sunsetOf } from '../assess/schedule';
import { gateOutcome } from '../history/milestones';
import type { RampStep } from '../observation';
import { runUrl } from '../temporal-ui';
import { plural } from '../text';
import { formatDuration, isoOrNull } from '../time';
import type { DeploymentView, LadderStep, Next, Rollout, Upcoming } from '../views';

function next(label: string, sentence: string, dueAt: number | null = null): Next {
  return { label, sentence, dueAt: isoOrNull(dueAt) };
}

function stateOf({ version, gate }: Progress): Rollout['state'] {
  if (gate === 'failed') return 'gate-failed';
  if (version.phase === 'ramping') return 'ramping';
  if (!version.registered) return 'registering';
  return gate === 'waiting' || gate === 'running' ? 'gate' : 'waiting';
}

function nextOfRollout(progress: Progress): Next {
  const { nextStep, dueAt } = progress;
  const state = stateOf(progress);
  if (state === 'gate-failed') return next('Needs a new build', 'The rollout needs a new build');
  if (state === 'registering') return next('Workers register', 'Next, its workers register with Temporal');
  if (state === 'gate') return next('Gate must pass', 'Next, its gate must pass');
  if (progress.manual) return next('Manual promotion', 'It waits for someone to promote it');
  if (state === 'waiting' && dueAt === null)
    return next('Pods become ready', 'Next, its Deployment must become Available');
  return nextStep
    ? next(`${nextStep.percentage}%`, `It ramps to ${nextStep.percentage}%`, dueAt)
    : next('Current', 'It becomes current', dueAt);
}

function nextAtRest(scene: Scene): Next | null {
  const draining = scene.versions.find(({ phase }) => phase === 'draining');
  if (draining) {
    const { buildId, pinned } = draining;
    const held = pinned ? `, with ${plural(pinned.count, 'pinned workflow')}` : '';
    return next(`${buildId} draining${pinned ? `, ${pinned.count} pinned` : ''}`, `${buildId} is draining${held}`);
  }
  const [soonest] = scene.versions
    .flatMap((version) => {
      const sunset = sunsetOf(scene, version);
      return sunset ? [{ ...sunset, buildId: version.buildId }] : [];
    })
    .sort((a, b) => a.dueAt - b.dueAt);
  if (soonest) {
    const text = `${soonest.buildId} ${soonest.step === 'deletion' ? 'is pruned' : 'scales down'}`;
    return next(text, text, soonest.dueAt);
  }
  const asleep = scene.current?.queues.some(({ state }) => state === 'idle');
  return asleep ? next('KEDA wakes it on demand', 'KEDA wakes it on demand') : null;
}

/** When each remaining step, and last the promotion, is expected. */
function forecast({ steps, active, dueAt }: Progress): { step: RampStep | null; at: number | null }[] {
  let at = dueAt;
  return [...steps.slice(active + 1), null].map((step) => {
    const expected = { step, at };
    at = at === null ? null : at + (step?.pauseMs ?? 0);
    return expected;
  });
}

function upcomingOf(scene: Scene, progress: Progress | null): Upcoming[] {
  const entry = (
    { buildId }: Version,
    phase: Upcoming['phase'],
    at: number | null,
    step?: RampStep | null,
  ): Upcoming => ({
    buildId,
    phase,
    percentage: step?.percentage ?? null,
    at: isoOrNull(at),
  });
  const sunsets = scene.versions.flatMap((version) => {
    if (version.phase === 'draining' && !version.isTarget) return [entry(version, 'deprecated', null)];
    const sunset = sunsetOf(scene, version);
    const wait = sunset?.step === 'scale-down' ? (scene.resource?.deleteDelayMs ?? 0) : 0;
    return sunset ? [entry(version, 'pruned', sunset.dueAt + wait)] : [];
  });
  if (!progress || progress.gate === 'failed') return sunsets;
  const expected = forecast(progress);
  return [
    ...expected.map(({ step, at }) => entry(progress.version, step ? 'ramping' : 'current', at, step)),
    ...(scene.current ? [entry(scene.current, 'draining', expected.at(-1)?.at ?? null)] : []),
    ...sunsets,
  ];
}

function rung(
  label: string,
  state: LadderStep['state'],
  at?: number | null,
  more: Partial<LadderStep> = {},
): LadderStep {
  return { label, state, at: isoOrNull(at), endsAt: null, note: null, url: null, ...more };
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

function sunsetRung(scene: Scene, target: Version): LadderStep[] {
  const { resource, current } = scene;
  const old =
    current === target ? scene.versions.find(({ buildId }) => buildId === target.memory.predecessor) : current;
  if (!resource || !old) return [];
  const label = `${old.buildId} drains, scales down, is pruned`;
  if (old.phase === 'pruned') return [rung(label, 'done', old.memory.steps.at(-1)?.at)];
  const sunset = sunsetOf(scene, old);
  if (sunset) {
    const wait = sunset.step === 'scale-down' ? resource.deleteDelayMs : 0;
    return [rung(label, 'active', old.memory.steps.at(-1)?.at, { endsAt: isoOrNull(sunset.dueAt + wait) })];
  }
  const note = `${formatDuration(resource.scaledownDelayMs + resource.deleteDelayMs)} after it drains`;
  return [rung(label, old === current ? 'upcoming' : 'active', null, { note })];
}

function ladderOf(scene: Scene, progress: Progress | null): LadderStep[] {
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

export function presentRollout(scene: Scene): Pick<DeploymentView, 'rollout' | 'ladder' | 'upcoming'> {
  const { resource, current, target, candidate } = scene;
  const progress = progressOf(scene);
  const atRest = current && !candidate ? 'complete' : candidate?.phase === 'ramping' ? 'ramping' : 'none';
  return {
    rollout: {
      state: progress ? stateOf(progress) : atRest,
      strategy: resource?.strategy ?? null,
      current: current?.buildId ?? null,
      target: target?.buildId ?? null,
      percentage: candidate?.phase === 'ramping' ? candidate.traffic : null,
      next: progress ? nextOfRollout(progress) : nextAtRest(scene),
    },
    ladder: ladderOf(scene, progress),
    upcoming: upcomingOf(scene, progress),
  };
}
