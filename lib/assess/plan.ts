import { type QueueRef, queueKey } from '../observation';
import type { QueueVerdict } from '../scene/badge';
import { gateWorkflowId, hasFailed } from '../scene/gates';
import { isOfVersion, type JudgedPoller } from '../scene/pollers';
import { isRoutingSettled, reportedVersions } from '../scene/routing';
import type { Scene, Version } from '../scene/scene';
import { isHolding, type TrackedFinding } from '../scene/tracked-findings';
import { lastPollOn } from '../scene/uptake';
import { thresholds } from '../settings/thresholds';
import { isRetired, isServing } from '../views/health';
import { type LeftoverPlan, lastPruned, planLeftovers } from './plan-leftovers';
import { planRetries, type RetriesPlan } from './plan-retries';
import { planWork, type WorkPlan } from './plan-work';

/** Of the poller timeout. */
const FADING_SHARE = 0.75;

/** `urgent` is every few seconds; `rare` is for facts that hardly change. */
export type Pace = 'urgent' | 'normal' | 'rare';

/** What the next verdict on one deployment needs from Temporal. */
export interface ReadPlan {
  /** `rare` while nothing depends on more than that the routing stays the same, which cheaper calls can show. */
  routing: Pace;
  /** Neither Temporal nor the status knows of a worker that has ever polled. */
  unstarted?: boolean;
  /** A pod of a serving version fails, so its first readings cannot wait for those of the fleet. */
  failing?: boolean;
  /** One in doubt is read on every partition, and its workers' heartbeats come first. */
  queues: (QueueRef & { pace: Pace; serving: boolean; inDoubt?: boolean })[];
  /** Whose queue names to read. `unlisted` are those that only its heartbeats name. */
  versions: { buildId: string; pace: Pace; serving?: boolean; unlisted?: string[] }[];
  /** Builds on a queue that has a backlog, or Nexus calls that they may not be answering. */
  backlogs: string[];
  pinned: string[];
  gates: { buildId: string; workflowId: string; taskQueue: string; pace: Pace }[];
  work: WorkPlan | null;
  leftovers?: LeftoverPlan | undefined;
  retries?: RetriesPlan[];
  /** To find the heartbeats of pods that poll under another name. */
  hosts: string[];
  /** Whether all its serving workers are silent; null when none is expected to poll. */
  silent: boolean | null;
  /** Changes when a pod, a replica count or the status's routing or gates do, which calls for a reading at once. */
  trigger: string;
  /** Set while nothing is under way or in doubt. The same pollers are then no news until a poll is this old. */
  calmPollAgeMs?: number | undefined;
}

/** A poll older than this may pass the poller timeout before the next regular reading. */
function calmPollAge({ settings, temporal }: Scene): number {
  return settings.pollerTimeoutMs - (temporal?.queueIntervalMs ?? settings.pollIntervalMs);
}

/** An idle worker renews its polls once a minute, so a younger poll says nothing, however slowly we read. */
function isOldPoll(scene: Scene, { reading }: QueueVerdict, { lastPollAt }: JudgedPoller): boolean {
  const ageMs = Math.max(calmPollAge(scene), scene.settings.pollerTimeoutMs * FADING_SHARE);
  return (reading?.readAt ?? 0) - lastPollAt > ageMs;
}

function isFading(scene: Scene, queue: QueueVerdict): boolean {
  const live = queue.pollers.filter((poller) => poller.state === 'live');
  return queue.state === 'polling' && live.every((poller) => isOldPoll(scene, queue, poller));
}

/** Tasks wait, and no poll has come for half the time that makes a stall. */
function mayStall({ state, health, reading, backlog, pollers }: QueueVerdict): boolean {
  const silentMs = (reading?.readAt ?? 0) - (lastPollOn(pollers) ?? 0);
  const isWaitedFor = (backlog?.count ?? 0) > 0 || reading?.unansweredAt !== undefined;
  const isSlow = reading?.rateLimit !== undefined;
  return (
    state === 'polling' && health === 'healthy' && isWaitedFor && !isSlow && silentMs >= thresholds.backlogStalledMs / 2
  );
}

/** A worker runs, or may, and the root partition does not show its polls. */
function isInDoubt(scene: Scene, { pods, memory }: Version, queue: QueueVerdict): boolean {
  const { state, reading, pollers, livePollers, backlog } = queue;
  const isExpected = state === 'starting' ? (backlog?.count ?? 0) > 0 : queue.health !== 'idle';
  if (!reading || !isExpected || queue.borrowed || queue.elsewhere || queue.podQueue === 'abandoned') return false;
  if (scene.sees.pods && pods.every((pod) => pod.workerStartedAt === null || pod.failing)) return false;
  return (
    livePollers === 0 ||
    queue.untaken !== null ||
    isFading(scene, queue) ||
    mayStall(queue) ||
    pollers.some((poller) => poller.pod !== null && poller.state === 'live' && isOldPoll(scene, queue, poller)) ||
    (memory.podPolls ?? []).some((pod) => pod.silence && queueKey(pod.queue) === queueKey(queue))
  );
}

/** Whether the version's own share of the queue's figures is needed. */
function needsShare({ type, reading, livePollers }: QueueVerdict): boolean {
  const { count = 0, addRate = 0 } = reading?.backlog ?? {};
  return count > 0 || reading?.unansweredAt !== undefined || (type === 'nexus' && addRate > 0 && livePollers === 0);
}

function isCalm(scene: Scene, live: Version[], findings: TrackedFinding[]): boolean {
  const isSettled = ({ phase, pinned, queues }: Version): boolean =>
    (phase !== 'draining' || pinned !== null) &&
    queues.length > 0 &&
    queues.every(
      ({ state, pollers }) =>
        ['polling', 'idle', 'retired', 'routed-elsewhere'].includes(state) &&
        pollers.every((poller) => poller.state === 'live'),
    );
  const isMinor = (tracked: TrackedFinding): boolean =>
    !isHolding(tracked) && (tracked.closedAt !== null || tracked.finding?.severity === 'info');
  return isRoutingSettled(scene) && !scene.candidate && live.every(isSettled) && findings.every(isMinor);
}

function isUnsettled({ now, settings }: Scene, version: Version, { state, reading, elsewhere }: QueueVerdict): boolean {
  const mayRecover = state === 'no-pollers' && now - version.lastStartAt < settings.startupGraceMs;
  const isCalled = state === 'idle' && reading?.unansweredAt !== undefined;
  return state === 'starting' || mayRecover || isCalled || (state === 'unknown' && reading !== null && !elsewhere);
}

function gatesToRead(scene: Scene, version: Version): ReadPlan['gates'] {
  const { buildId, memory, gates } = version;
  const expected = scene.resource?.gateWorkflowType ? memory.queues.filter(({ type }) => type === 'workflow') : [];
  const queueOf = new Map([
    ...expected.map(({ name }): [string, string] => [gateWorkflowId(scene.ref, buildId, name), name]),
    ...gates.map(({ workflowId, taskQueue }): [string, string] => [workflowId, taskQueue]),
  ]);
  return [...queueOf].flatMap(([workflowId, taskQueue]): ReadPlan['gates'] => {
    const run = gates.find((each) => each.workflowId === workflowId);
    const read = (pace: Pace): ReadPlan['gates'] => [{ buildId, workflowId, taskQueue, pace }];
    const isFinal = run !== undefined && run.closedAt !== null;
    // A failed gate runs again when someone deletes it.
    if (version === scene.candidate) return isFinal ? read(hasFailed(run) ? 'normal' : 'rare') : read('urgent');
    return isFinal ? [] : read('rare');
  });
}

function isSilent(scene: Scene): boolean | null {
  const queues = scene.versions
    .filter(({ phase }) => isServing(phase))
    .flatMap((version) => version.queues)
    .filter(({ health, reading, elsewhere }) => health !== 'idle' && reading && !elsewhere);
  return queues.length > 0 ? queues.every(({ livePollers }) => livePollers === 0) : null;
}

function isAtRest(scene: Scene, live: Version[], findings: TrackedFinding[]): boolean {
  const { temporal, candidate, resource } = scene;
  if (candidate || resource?.deletingAt || temporal?.problem || temporal?.routing?.propagating) return false;
  const isOpen = ({ health, reading, elsewhere }: QueueVerdict): boolean =>
    health === 'unknown' && reading !== null && !elsewhere;
  return isRoutingSettled(scene) && !live.some(({ queues }) => queues.some(isOpen)) && !findings.some(isHolding);
}

function isUnstarted({ temporal, resource, versions }: Scene): boolean {
  const isReported =
    resource && reportedVersions(resource).some(({ status }) => !['NotRegistered', ''].includes(status));
  return !temporal?.routing?.exists && !isReported && !versions.some(({ registered }) => registered);
}

function unlistedQueues({ temporal, ref }: Scene, { buildId, memory }: Version): string[] {
  const beats = temporal?.heartbeats?.workers.filter((beat) => isOfVersion(beat, ref, buildId)) ?? [];
  const names = new Set(beats.map(({ taskQueue }) => taskQueue));
  return [...names].filter((name) => !memory.queues.some((queue) => queue.name === name)).sort();
}

export function planReads(scene: Scene, reportedRouting: string | null, findings: TrackedFinding[]): ReadPlan {
  const existing = scene.versions.filter(({ phase }) => phase !== 'pruned');
  const live = existing.filter(({ phase }) => !isRetired(phase));
  // Reading a queue keeps it loaded in Temporal, so retired ones are left alone, unless their pollers block a deletion.
  const judged = existing.flatMap((version) =>
    version.queues
      .filter(({ state, reading }) => state !== 'retired' || reading || scene.resource?.deletingAt)
      .map((queue) => ({ version, queue })),
  );
  const isNew = (version: Version): boolean => scene.now - version.lastStartAt < scene.settings.startupGraceMs;
  const isMoving = scene.candidate !== undefined && (scene.candidate.phase === 'ramping' || isNew(scene.candidate));
  const versionPace = (version: Version): Pace => {
    if (isRetired(version.phase)) return 'rare';
    if (version.memory.queues.length === 0) return 'urgent';
    return isNew(version) || version === scene.candidate ? 'normal' : 'rare';
  };
  const left = planLeftovers(scene);
  return {
    routing: isMoving ? 'urgent' : isAtRest(scene, live, findings) ? 'rare' : 'normal',
    unstarted: isUnstarted(scene),
    failing: live.some(({ phase, pods }) => isServing(phase) && pods.some((pod) => pod.failing)),
    queues: judged
      .map(({ version, queue }): ReadPlan['queues'][number] => ({
        name: queue.name,
        type: queue.type,
        pace: isUnsettled(scene, version, queue) || isFading(scene, queue) || mayStall(queue) ? 'urgent' : 'normal',
        serving: isServing(version.phase),
        inDoubt: isInDoubt(scene, version, queue),
      }))
      .concat(left.queues),
    versions: [...existing, ...lastPruned(scene)]
      .filter(({ summary, phase, memory }) => summary && !(isRetired(phase) && memory.queuesListed))
      .map((version) => ({
        buildId: version.buildId,
        pace: versionPace(version),
        serving: isServing(version.phase),
        unlisted: unlistedQueues(scene, version),
      })),
    backlogs: live
      .filter(({ summary, queues }) => summary && queues.some(needsShare))
      .map(({ buildId }) => buildId)
      .concat(left.backlogs),
    leftovers: left.leftovers,
    pinned: live.filter(({ phase }) => phase === 'draining').map(({ buildId }) => buildId),
    gates: existing.flatMap((version) => gatesToRead(scene, version)),
    work: planWork(scene),
    retries: planRetries(scene),
    hosts: live.flatMap(({ pods }) => pods.map((pod) => pod.hostname ?? pod.name)),
    silent: isSilent(scene),
    calmPollAgeMs: isCalm(scene, live, findings) ? calmPollAge(scene) : undefined,
    trigger: JSON.stringify([
      reportedRouting,
      scene.resource?.target?.status,
      scene.resource?.target?.gates,
      live.map(({ buildId, workload, podMemories, memory }) => [
        buildId,
        workload?.wanted,
        scene.sees.pods ? null : memory.unreadyAt,
        podMemories.filter(({ goneAt }) => goneAt === null).map(({ name, startedAt }) => [name, startedAt]),
      ]),
    ]),
  };
}
