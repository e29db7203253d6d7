import type { Heartbeat, QueueReading, QueueRef } from '../observation';
import { thresholds } from '../settings/thresholds';
import { isOverdue, type JudgedPoller } from './pollers';
import { freshHeartbeats, freshReading, isGhostHeartbeat, listedHeartbeats, ownPollers } from './readings';
import type { Context, VersionFacts } from './scene';
import { hasSurvivor, lastPollOn, noUptake, type Uptake, uptakeOf } from './uptake';

/** Go polls this queue beside its own, except while all its sessions are in use. No heartbeat names it. */
const SESSION_SUFFIX = '__internal_session_creation';

/** What speaks for or against a version's workers on one queue and task type, besides the age of their polls. */
export interface Life extends Uptake {
  /** Slots in use on the workers whose fresh heartbeat shows none free. */
  fullSlots: number;
  /** Temporal lists a heartbeat of this version on this queue, however old. */
  heartbeatListed: boolean;
  /** One of its workers polls this queue for workflow tasks, and no heartbeat tells of its slots. */
  aliveWithoutHeartbeat: boolean;
  /** It is the queue that opens Go's sessions, and the worker that it belongs to is alive. */
  sessionsInUse: boolean;
  /** A heartbeat from after its last poll and task shows a poll that is still open. */
  hasOpenPoll: boolean;
  /** A worker that could have taken its last tasks still runs. */
  survives: boolean;
  /** It takes activities, and nothing tells against its being in the middle of one. */
  mayBeRunning: boolean;
}

export const noLife: Life = {
  ...noUptake,
  fullSlots: 0,
  heartbeatListed: false,
  aliveWithoutHeartbeat: false,
  sessionsInUse: false,
  hasOpenPoll: false,
  survives: false,
  mayBeRunning: false,
};

export function isSessionQueue({ name, type }: QueueRef): boolean {
  return type === 'activity' && name.endsWith(SESSION_SUFFIX);
}

function isLive({ state }: JudgedPoller): boolean {
  return state === 'live';
}

function isSessionWorkerAlive(context: Context, version: VersionFacts, queue: QueueRef, beats: Heartbeat[]): boolean {
  const name = queue.name.slice(0, -SESSION_SUFFIX.length);
  return (
    beats.some(({ taskQueue }) => taskQueue === name) ||
    (['workflow', 'activity'] as const).some((type) =>
      ownPollers(context, version, freshReading(context, { name, type })).some(isLive),
    )
  );
}

/** `pollers` are the version's own. */
export function signsOfLife(
  context: Context,
  version: VersionFacts,
  reading: QueueReading | null,
  pollers: JudgedPoller[],
): Life {
  if (!reading) return noLife;
  const { name, type } = reading;
  const slotsOf = ({ slots }: Heartbeat): Heartbeat['slots'] => slots.filter((each) => each.type === type);
  const allBeats = freshHeartbeats(context, version);
  const beats = allBeats.filter(({ taskQueue }) => taskQueue === name);
  const slots = beats.flatMap(slotsOf);
  const listed = listedHeartbeats(context, version).filter(({ taskQueue }) => taskQueue === name);

  const workflowReading = type === 'activity' ? freshReading(context, { name, type: 'workflow' }) : null;
  const workflowPollers = ownPollers(context, version, workflowReading);
  const hasStalled =
    workflowReading !== null && uptakeOf(context, version, workflowReading, workflowPollers).untaken === 'silent';
  const hasWorkflows = version.memory.queues.some((queue) => queue.name === name && queue.type === 'workflow');
  const looksDead = hasStalled || (hasWorkflows && !workflowPollers.some(isLive));

  // A heartbeat from before the last poll cannot know of the task that the poll got.
  const lastPollAt = lastPollOn(pollers) ?? 0;
  const tellsIdle = (beat: Heartbeat): boolean =>
    isOverdue(beat, context.temporal?.heartbeats?.readAt ?? 0, context.settings) ||
    (beats.includes(beat) && beat.beatAt > lastPollAt && slotsOf(beat).length > 0);
  const present = listed.filter((beat) => !isGhostHeartbeat(beat, version));
  const areAllIdle = present.length > 0 && present.every(tellsIdle);
  const lastActedAt = Math.max(lastPollAt, (reading.dispatchedAt ?? 0) - thresholds.rateWindowMs);
  const survives = hasSurvivor(context, version);

  return {
    fullSlots: slots.reduce((sum, { used, free }) => sum + (free === 0 ? used : 0), 0),
    heartbeatListed: listed.length > 0,
    aliveWithoutHeartbeat:
      !hasStalled &&
      workflowPollers.some(
        (poller) =>
          isLive(poller) && !beats.some((beat) => beat.identity === poller.identity && slotsOf(beat).length > 0),
      ),
    sessionsInUse: isSessionQueue(reading) && isSessionWorkerAlive(context, version, reading, allBeats),
    hasOpenPoll:
      type === 'activity' &&
      !looksDead &&
      beats.some((beat) => beat.beatAt > lastActedAt && slotsOf(beat).some(({ polls }) => polls)),
    survives,
    mayBeRunning: type === 'activity' && !looksDead && !areAllIdle && survives,
    ...uptakeOf(context, version, reading, pollers),
  };
}
