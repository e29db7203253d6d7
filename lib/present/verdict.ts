import { foldCards } from '../findings/cards';
import { named, namesIn, type Phrase, say, toSentence, withFullStop } from '../format/sentence';
import { list } from '../format/text';
import { shareOf } from '../scene/phase';
import type { Scene, Version } from '../scene/scene';
import type { Finding, Health, Rollout, Verdict, WorkersHealthy } from '../views';
import { healthOfFindings, isRetired, isServing, worstHealth } from '../views/health';

type Judgement = Verdict & { health: Health };

function toVerdict(phrase: Phrase, verdictBasis: Verdict['verdictBasis'] = null): Verdict {
  const { text, marks } = toSentence(phrase);
  return { verdict: text, verdictMarks: marks, verdictBasis };
}

/** One that tells what we cannot see. */
export function blindVerdict(text: string): Verdict {
  return toVerdict(text, 'blind');
}

/** `subject` is the build that the reader knows it is about, if any. */
function worstFinding(findings: Finding[], subject = ''): Verdict | undefined {
  if (findings.length === 0) return undefined;
  const lead = foldCards(findings.filter(({ severity }) => severity !== 'info'))[0]?.lead;
  if (!lead) return undefined;
  const { buildId = subject, stale, id } = lead;
  const summary = { text: lead.summary, marks: lead.summaryMarks };
  const whose = buildId === subject || namesIn(summary).includes(buildId) ? '' : say`Build ${named(buildId)}: `;
  return toVerdict(say`${stale ? 'Last known: ' : ''}${whose}${withFullStop(summary)}`, id);
}

function undecided(version: Version): string | null {
  const queue = version.queues.find(({ health }) => health === 'unknown');
  if (queue) return `${queue.name}: ${queue.reason}`;
  return version.queues.length === 0 && !isRetired(version.phase) ? 'its task queues are not known yet' : null;
}

function describePhase(version: Version): string {
  switch (version.phase) {
    case 'pending':
      return version.registered ? 'Pending, and not routed to yet' : 'Pending: its workers have not registered yet';
    case 'ramping':
      return `Ramping, with ${shareOf(version)}`;
    case 'current':
      return `Current, with ${shareOf(version)}`;
    case 'draining':
      return 'Draining: it serves only the workflows pinned to it';
    case 'deprecated':
      return 'Deprecated: it gets no new workflows, and its Deployment still exists';
    case 'pruned':
      return 'Pruned: its Deployment is gone, and this is what Rollcall remembers';
  }
}

function describeQueues({ queues }: Version): string {
  const taken = queues.find(({ state }) => state === 'routed-elsewhere');
  if (taken) return ` Its queue ${taken.name} is ${taken.reason}.`;
  if (queues.some(({ state }) => state === 'idle')) return ' It rests at zero until a task arrives.';
  if (queues.some(({ state, fullSlots }) => state === 'busy' && fullSlots > 0))
    return ' Its workers are busy, with no free slot.';
  if (queues.some(({ state }) => state === 'busy')) return ' Its workers are busy.';
  return queues.some(({ state }) => state === 'polling') ? ' Every task queue is polled.' : '';
}

export function versionVerdict(version: Version, findings: Finding[], blind: string | null): Judgement {
  const own = findings.filter(({ buildId }) => buildId === version.buildId);
  const unsure = isRetired(version.phase) ? null : (blind ?? undecided(version));
  const health = worstHealth([
    ...version.queues.map((queue) => queue.health),
    ...healthOfFindings(own),
    unsure ? 'unknown' : 'idle',
  ]);
  const phase = describePhase(version);
  const unsettled = blind
    ? blindVerdict(`${blind}. Last known: ${phase}.`)
    : toVerdict(`${phase}. No verdict yet (${unsure}).`);
  const otherwise = unsure ? unsettled : toVerdict(`${phase}.${describeQueues(version)}`);
  return { health, ...(worstFinding(own, version.buildId) ?? otherwise) };
}

function describeRollout({ current, candidate, resource }: Scene, rollout: Rollout): Phrase {
  if (resource?.deletingAt) return 'It is being deleted.';
  const serves = current ? say` ${named(current.buildId)} serves meanwhile.` : '';
  if (candidate && rollout.state === 'ramping')
    return say`Ramping ${named(candidate.buildId)}${candidate.trafficUnknown ? '' : ` at ${candidate.traffic}%`}.`;
  if (candidate && rollout.state === 'waiting' && rollout.strategy === 'Manual')
    return say`${named(candidate.buildId)} is the target of a manual rollout.${serves}`;
  if (candidate) return say`Rolling out ${named(candidate.buildId)}.${serves}`;
  if (!current) return 'The controller has not created a version yet.';
  const back = rollout.rolledBack ? say`, after a rollback from ${named(rollout.rolledBack.buildId)}` : '';
  return say`${named(current.buildId)} is current${back}.${describeQueues(current)}`;
}

export function deploymentVerdict(
  scene: Scene,
  rollout: Rollout,
  findings: Finding[],
  blind: string | null,
): Judgement {
  if (scene.deleted) return { health: 'idle', ...toVerdict(`This ${scene.kind} was deleted. Its history is kept.`) };
  const live = scene.versions.filter(({ phase }) => !isRetired(phase));
  // A target that is merely starting says nothing about the versions that serve.
  const isStarting = (version: Version): boolean =>
    version.phase === 'pending' && version.inGrace && scene.current !== undefined;
  const unsure = live.find((version) => undecided(version) && !isStarting(version));
  const health = worstHealth([
    ...live.flatMap(({ queues }) => queues.map((queue) => queue.health).filter((each) => each !== 'unknown')),
    ...healthOfFindings(findings),
    blind || unsure || live.length === 0 ? 'unknown' : 'idle',
  ]);
  const state = unsure
    ? say`No verdict on ${unsure.phase} build ${named(unsure.buildId)} yet (${undecided(unsure) ?? ''}).`
    : describeRollout(scene, rollout);
  return { health, ...(worstFinding(findings) ?? (blind ? blindVerdict(`${blind}.`) : toVerdict(state))) };
}

/** The condition over the serving versions. One that cannot be told never turns it False. */
export function workersHealthyOf(scene: Scene, blind: string | null): Omit<WorkersHealthy, 'lastTransitionTime'> {
  const serving = scene.versions.filter(({ phase }) => isServing(phase));
  const dead = serving.flatMap(({ buildId, queues }) =>
    queues.filter(({ silence }) => silence?.outage).map(({ name }) => `${name} (${buildId})`),
  );
  if (dead.length > 0) {
    return { status: 'False', reason: 'NoActivePollers', message: `No active pollers on ${list([...new Set(dead)])}` };
  }
  const stalled = serving.flatMap(({ queues }) => queues).find(({ state }) => state === 'stalled');
  const doubt = stalled ? `${stalled.name}: ${stalled.reason}` : serving.map(undecided).find(Boolean);
  const unknown = blind ?? (serving.length === 0 ? 'No version is serving' : doubt);
  return unknown
    ? { status: 'Unknown', reason: 'PollerStatusUnknown', message: unknown }
    : {
        status: 'True',
        reason: 'PollersHealthy',
        message: 'Every task queue of the serving versions is polled, busy, at rest or routed elsewhere',
      };
}
