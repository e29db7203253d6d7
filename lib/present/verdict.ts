import { foldCards } from '../findings/cards';
import { list, sentence } from '../format/text';
import { shareOf } from '../scene/phase';
import type { Scene, Version } from '../scene/scene';
import type { Finding, Health, Rollout, WorkersHealthy } from '../views';
import { healthOfFindings, isRetired, isServing, worstHealth } from '../views/health';

export interface Verdict {
  health: Health;
  verdict: string;
}

/** `subject` is the build that the reader knows it is about, if any. */
function worstSummary(findings: Finding[], subject = ''): string | undefined {
  if (findings.length === 0) return undefined;
  const lead = foldCards(findings.filter(({ severity }) => severity !== 'info'))[0]?.lead;
  if (!lead) return undefined;
  const { buildId = subject, stale, summary } = lead;
  const whose = buildId === subject || summary.includes(buildId) ? '' : `Build ${buildId}: `;
  return `${stale ? 'Last known: ' : ''}${whose}${sentence(summary)}`;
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
  if (queues.some(({ state }) => state === 'idle')) return ' It rests at zero until a task arrives.';
  if (queues.some(({ state }) => state === 'busy')) return ' Its workers are busy, with no free slot.';
  return queues.some(({ state }) => state === 'polling') ? ' Every task queue is polled.' : '';
}

export function versionVerdict(version: Version, findings: Finding[], blind: string | null): Verdict {
  const own = findings.filter(({ buildId }) => buildId === version.buildId);
  const unsure = isRetired(version.phase) ? null : (blind ?? undecided(version));
  const health = worstHealth([
    ...version.queues.map((queue) => queue.health),
    ...healthOfFindings(own),
    unsure ? 'unknown' : 'idle',
  ]);
  const phase = describePhase(version);
  const doubt = blind ? `${blind}. Last known: ${phase}.` : `${phase}. No verdict yet (${unsure}).`;
  const otherwise = unsure ? doubt : `${phase}.${describeQueues(version)}`;
  return { health, verdict: worstSummary(own, version.buildId) ?? otherwise };
}

function describeRollout({ current, candidate, resource }: Scene, rollout: Rollout): string {
  if (resource?.deletingAt) return 'It is being deleted.';
  const serves = current ? ` ${current.buildId} serves meanwhile.` : '';
  if (rollout.state === 'ramping') return `Ramping ${candidate?.buildId} at ${rollout.percentage}%.`;
  if (candidate) return `Rolling out ${candidate.buildId}.${serves}`;
  if (!current) return 'The controller has not created a version yet.';
  return `${current.buildId} is current.${describeQueues(current)}`;
}

export function deploymentVerdict(scene: Scene, rollout: Rollout, findings: Finding[], blind: string | null): Verdict {
  if (scene.deleted) return { health: 'idle', verdict: `This ${scene.kind} was deleted. Its history is kept.` };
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
  const doubt = blind
    ? `${blind}.`
    : unsure && `No verdict on ${unsure.phase} build ${unsure.buildId} yet (${undecided(unsure)}).`;
  return { health, verdict: worstSummary(findings) ?? (doubt || describeRollout(scene, rollout)) };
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
  const doubt = blind ?? (serving.length === 0 ? 'No version is serving' : serving.map(undecided).find(Boolean));
  return doubt
    ? { status: 'Unknown', reason: 'PollerStatusUnknown', message: doubt }
    : {
        status: 'True',
        reason: 'PollersHealthy',
        message: 'Every task queue of the serving versions is polled, busy or at rest',
      };
}
