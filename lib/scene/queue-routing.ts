import type { QueueReading, QueueRef, QueueRouting, VersionRef } from '../observation';
import { type DeploymentRef, temporalName } from '../observation/ref';
import { thresholds } from '../settings/thresholds';
import { isRetired } from '../views/health';
import type { QueueVerdict } from './badge';
import { strandedReading } from './leftovers';
import { freshReading } from './readings';
import type { Context, VersionFacts } from './scene';
import { receiversOf } from './unserved';

/** A queue on which another deployment gets tasks that this build's own routing promises to it. */
export interface Diversion extends QueueRef {
  reading: QueueReading;
  takers: { version: VersionRef; share: number }[];
  /** What is left for this build. */
  share: number;
}

/** The deployment that was promoted last gets a shared queue. Until the queue hears of ours, it names the one before. */
function hasHeardOf(activatedAt: number, { readAt, routing }: QueueReading): boolean {
  return (routing?.changedAt ?? 0) >= activatedAt || readAt - activatedAt > thresholds.controllerPassMs;
}

/** By the last reading however old, since the deployment's own routing is the weaker claim. */
function diversionOf({ ref, temporal }: Context, version: VersionFacts, { name, type }: QueueRef): Diversion | null {
  const { buildId, phase, summary } = version;
  const reading = temporal?.queues.find((each) => each.name === name && each.type === type);
  const own = temporal?.routing;
  if (!reading?.routing || !own || (phase !== 'current' && phase !== 'ramping') || own[phase] !== buildId) return null;
  const receivers = receiversOf(reading.routing);
  const isOwn = (each: VersionRef | null): boolean => each?.deploymentName === temporalName(ref);
  const takers = receivers.flatMap(({ version: to, share }) => (to && !isOwn(to) ? [{ version: to, share }] : []));
  const share = receivers.find(({ version: to }) => isOwn(to) && to?.buildId === buildId)?.share ?? 0;
  const activatedAt = (phase === 'current' ? summary?.lastCurrentAt : own.rampChangedAt) ?? 0;
  const isDiverted = takers.length > 0 && share < version.traffic && hasHeardOf(activatedAt, reading);
  return isDiverted ? { name, type, reading, takers, share } : null;
}

export function diversionsOf(context: Context, version: VersionFacts, queues: QueueVerdict[]): Diversion[] {
  return queues.flatMap((queue) => (queue.retired ? [] : (diversionOf(context, version, queue) ?? [])));
}

/** The queue goes to unversioned workers, or to another build of ours. One that another deployment took is a diversion. */
export function lagsBehind({ current }: QueueRouting, ref: DeploymentRef, buildId: string | null): boolean {
  return !current || (current.deploymentName === temporalName(ref) && current.buildId !== buildId);
}

/** Why a retired build's queue cannot be called unneeded. */
function leftBehind(context: Context, { buildId }: VersionFacts, queue: QueueRef): string | null {
  if (strandedReading(context, buildId)?.count) return 'workflows are still pinned to this build';
  const { backlog, routing } = freshReading(context, queue) ?? {};
  return backlog?.count && routing?.current === null ? 'tasks wait, but go to unversioned workers' : null;
}

/**
 * What routing and pins say against a badge. Nobody misses the workers of a queue that goes to another deployment, until
 * a task waits for this very build.
 */
export function withRouting(context: Context, version: VersionFacts, queue: QueueVerdict): QueueVerdict {
  if (isRetired(version.phase)) return { ...queue, reason: leftBehind(context, version, queue) ?? queue.reason };
  const diversion = version.phase === 'current' && queue.reading && diversionOf(context, version, queue);
  if (!diversion || diversion.share > 0 || (queue.backlog?.count && queue.state !== 'polling')) return queue;
  const reason = `routed to ${diversion.takers[0]?.version.deploymentName}`;
  return { ...queue, state: 'routed-elsewhere', health: 'idle', reason, silence: null };
}
