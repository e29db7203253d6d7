import { toNextStep } from '../findings/draft';
import { named, type Phrase, type Sentence, say, toSentence } from '../format/sentence';
import { plural } from '../format/text';
import { isoOrNull } from '../format/time';
import type { RampStep } from '../observation';
import { manualSteps } from '../rules/promotion';
import { isWorse } from '../rules/remedies';
import { mayBeRollback } from '../scene/controller';
import { activePods } from '../scene/pods';
import type { Scene, Version } from '../scene/scene';
import { forecast, type Progress, progressOf, sunsetOf } from '../scene/schedule';
import type { DeploymentView, Next, Rollout, Upcoming } from '../views';
import { ladderOf } from './ladder';
import { rollbackOf } from './rollback';

function next(label: string, phrase: Phrase, dueAt: number | null = null, ofTarget: Sentence | null = null): Next {
  const { text, marks } = toSentence(phrase);
  return { label, sentence: text, sentenceMarks: marks, ofTarget, dueAt: isoOrNull(dueAt) };
}

function stateOf({ version, gate }: Progress): Rollout['state'] {
  if (gate === 'failed') return 'gate-failed';
  if (version.phase === 'ramping') return 'ramping';
  if (!version.registered) return 'registering';
  return gate === 'waiting' || gate === 'running' ? 'gate' : 'waiting';
}

function nextOfRollout(scene: Scene, progress: Progress): Next {
  const { nextStep, dueAt } = progress;
  const state = stateOf(progress);
  const id = named(progress.version.buildId);
  const does = (label: string, what: string, at: number | null = null): Next =>
    next(label, `It ${what}`, at, say`Build ${id} ${what}`);
  const awaits = (label: string, what: string): Next =>
    next(label, `Next, its ${what}`, null, say`Next, build ${id}’s ${what}`);
  if (state === 'gate-failed') {
    return next(
      'Needs a new build',
      'The rollout needs a new build',
      null,
      say`The rollout of ${id} needs a new build`,
    );
  }
  const pods = activePods(progress.version.pods);
  if (state !== 'ramping' && pods.length > 0 && pods.every(({ failing }) => failing)) {
    return pods.some(({ crashing }) => crashing.length > 0)
      ? does('Waits: its pods crash', 'cannot go on while its pods crash')
      : does('Waits: its pods cannot start', 'cannot go on until its pods start');
  }
  if (state === 'registering') return awaits('Workers register', 'workers register with Temporal');
  const unless = mayBeRollback(scene, progress.version) ? ', unless the controller takes it for a rollback' : '';
  if (state === 'gate') return awaits('Gate must pass', `gate must pass${unless}`);
  if (progress.manual && isWorse(progress.version)) return does('Held', 'does worse, and should not be promoted');
  if (progress.manual) return does('Manual promotion', 'waits for someone to promote it');
  if (state === 'waiting' && dueAt === null) return awaits('Pods become ready', 'Deployment must become Available');
  return nextStep
    ? does(`${nextStep.percentage}%`, `ramps to ${nextStep.percentage}%${unless}`, dueAt)
    : does('Current', 'becomes current', dueAt);
}

function nextAtRest(scene: Scene): Next | null {
  const draining = scene.versions.find(({ phase }) => phase === 'draining');
  if (draining) {
    const { buildId, pinned } = draining;
    const held = pinned ? `, with ${plural(pinned.count, 'pinned workflow')}` : '';
    return next(
      `${buildId} draining${pinned ? `, ${pinned.count} pinned` : ''}`,
      say`${named(buildId)} is draining${held}`,
    );
  }
  const [soonest] = scene.versions
    .flatMap((version) => {
      const sunset = sunsetOf(scene, version);
      return sunset ? [{ ...sunset, buildId: version.buildId }] : [];
    })
    .sort((a, b) => a.dueAt - b.dueAt);
  if (soonest) {
    const step = say`${named(soonest.buildId)} ${soonest.step === 'deletion' ? 'is pruned' : 'scales down'}`;
    return next(step.text, step, soonest.dueAt);
  }
  const asleep = scene.current?.queues.some(({ state }) => state === 'idle');
  const waker = scene.current?.scalers.some(({ kind }) => kind === 'ScaledObject') ? 'KEDA' : 'Its HPA';
  return asleep ? next(`${waker} wakes it on demand`, `${waker} wakes it on demand`) : null;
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
    return sunset ? [entry(version, 'pruned', sunset.deletionAt)] : [];
  });
  if (!progress || progress.gate === 'failed') return sunsets;
  const expected = forecast(progress);
  return [
    ...expected.map(({ step, at }) => entry(progress.version, step ? 'ramping' : 'current', at, step)),
    ...(scene.current ? [entry(scene.current, 'draining', expected.at(-1)?.at ?? null)] : []),
    ...sunsets,
  ];
}

export function presentRollout(scene: Scene): Pick<DeploymentView, 'rollout' | 'ladder' | 'manualSteps' | 'upcoming'> {
  const { resource, current, target, candidate } = scene;
  const progress = progressOf(scene);
  const steps = manualSteps(scene, progress);
  const atRest = current && !candidate ? 'complete' : candidate?.phase === 'ramping' ? 'ramping' : 'none';
  const rolledBack = rollbackOf(scene);
  return {
    rollout: {
      state: progress ? stateOf(progress) : atRest,
      strategy: resource?.strategy ?? null,
      current: current?.buildId ?? null,
      target: target?.buildId ?? null,
      percentage: candidate?.phase === 'ramping' ? candidate.traffic : null,
      next: progress ? nextOfRollout(scene, progress) : nextAtRest(scene),
      ...(rolledBack && { rolledBack }),
    },
    ladder: ladderOf(scene, progress),
    ...(steps.length > 0 && { manualSteps: steps.map(toNextStep) }),
    upcoming: upcomingOf(scene, progress),
  };
}
