import { linkValuesOf } from '../findings/evaluate';
import { HOUR, iso, isoOrNull, SECOND } from '../format/time';
import { fillLinks, timeRange } from '../links/templates';
import { runUrl, taskQueueUrl } from '../links/temporal-ui';
import type { Condition, Heartbeat, KubernetesEvent } from '../observation';
import { newestFirst } from '../observation';
import { refKey } from '../observation/ref';
import type { QueueVerdict } from '../scene/badge';
import type { VersionMemory } from '../scene/memory';
import { realShare } from '../scene/phase';
import { freshHeartbeats, listedHeartbeats } from '../scene/readings';
import { type ScalerState, scaledWorkload } from '../scene/scalers';
import type { Scene, Version } from '../scene/scene';
import { misdirectionOf } from '../scene/triggers';
import type { AutoscalerView, ConditionView, Finding, KubernetesEventView, TaskQueueView, VersionView } from '../views';
import { backlogSchema, gateSchema, pollerSchema, taskQueueSchema } from '../views/version';
import { controllerView } from './controller-view';
import { pinnedView } from './pinned';
import { podView } from './pod';
import { project } from './project';
import { versionVerdict } from './verdict';
import { workView } from './work';

const SHOWN_EVENTS = 20;

export function conditionView({ type, status, reason, message }: Condition): ConditionView {
  return { type, status, reason, message };
}

function queueView(scene: Scene, queue: QueueVerdict, heartbeats: Heartbeat[], listed: Heartbeat[]): TaskQueueView {
  const { name, type, reading, backlog } = queue;
  const pollers = queue.pollers.map((poller) => {
    const lastBeat = listed.find(({ identity }) => identity === poller.identity);
    const beat = heartbeats.find((each) => each.identity === poller.identity && each.taskQueue === name);
    const slots = beat?.slots.find((each) => each.type === type);
    return project(pollerSchema, {
      sdk: null,
      ...lastBeat,
      ...poller,
      slots: slots ? { used: slots.used, free: slots.free } : null,
    });
  });
  return project(taskQueueSchema, {
    readAt: null,
    ...reading,
    ...queue,
    backlog: backlog && project(backlogSchema, { ageSeconds: Math.round(backlog.ageMs / SECOND), ...backlog }),
    pollers,
    url: taskQueueUrl(scene.site, name),
  });
}

function scalerView(scene: Scene, version: Version, scaler: ScalerState): AutoscalerView {
  const { kind, name, paused, min, max, error } = scaler;
  const isAimed = scaler.triggers.every((trigger) => !misdirectionOf(scene, scaler, trigger));
  return {
    kind,
    name,
    ready: scene.sees.autoscalers ? scaler.ready : null,
    waitingForVersion: scaler.lacksBuild && isAimed && (version.inGrace || !version.registered),
    paused,
    min,
    max,
    atMaximum: (scaledWorkload(scaler, version.workloads)?.wanted ?? 0) >= max,
    error,
    conditions: scaler.conditions.map(conditionView),
  };
}

function eventViews({ kubernetes }: Scene, version: Version): KubernetesEventView[] {
  // The controller's Events are all on the WorkerDeployment, and name a build only in their message.
  const concerns = (event: KubernetesEvent): boolean =>
    event.buildId === null && (event.message.includes(version.buildId) || (version.isTarget && event.warning));
  return newestFirst([...version.events, ...kubernetes.events.filter(concerns)])
    .slice(0, SHOWN_EVENTS)
    .map(({ lastAt, warning, objectKind, objectName, reason, message, count }) => ({
      at: iso(lastAt),
      warning,
      object: `${objectKind} ${objectName}`,
      reason,
      message,
      count,
    }));
}

function versionView(scene: Scene, version: Version, findings: Finding[], blind: string | null): VersionView {
  const { sees, now } = scene;
  const { buildId, phase, memory, workload } = version;
  const step = memory.steps.findLast((each, index) => each.phase === phase && memory.steps[index - 1]?.phase !== phase);
  const since = memory.steps.at(-1)?.phase === phase ? step : undefined;
  const pruned = phase === 'pruned';
  const range = pruned ? timeRange(memory.bornAt, since?.at ?? now) : timeRange(now - HOUR, now);
  const values = { build: buildId, queue: version.queues[0]?.name, ...linkValuesOf(scene), ...range };
  const heartbeats = freshHeartbeats(scene, version);
  const listed = listedHeartbeats(scene, version);
  const parts = { replicas: sees.workloads, pods: sees.pods, autoscalers: sees.autoscalers, events: sees.events };
  return {
    buildId,
    phase,
    phaseSince: isoOrNull(since?.at),
    phaseSinceApproximate: since?.timing === 'approximate',
    ...versionVerdict(version, findings, blind),
    isTarget: version.isTarget,
    // A ramp's percentage also says which step it is at, so that one stays.
    trafficPercentage: phase === 'ramping' ? version.traffic : realShare(version).percentage,
    ...(version.diversions && { sharedQueues: [...new Set(version.diversions.map(({ name }) => name))] }),
    ...(version.trafficUnknown && { trafficUnknown: true }),
    image: memory.image,
    taskQueues: version.queues.map((queue) => queueView(scene, queue, heartbeats, listed)),
    gates: memory.gates.toReversed().map((run) => project(gateSchema, { url: runUrl(scene.site, run), ...run })),
    autoscalers: version.scalers.map((scaler) => scalerView(scene, version, scaler)),
    replicas: workload && sees.workloads ? { wanted: workload.wanted, ready: workload.ready } : null,
    ...(sees.workloads &&
      version.workloads.length > 1 && {
        groups: version.workloads.map(({ group, name, wanted, ready }) => ({ name: group ?? name, wanted, ready })),
      }),
    pods: sees.pods ? version.pods.map((pod) => podView(scene, pod, values)) : [],
    events: pruned ? [] : eventViews(scene, version),
    unseen: (['replicas', 'pods', 'autoscalers', 'events'] as const).filter((part) => !pruned && !parts[part]),
    pinned: pinnedView(scene, version),
    work: workView(scene, version),
    comparison: memory.comparison ?? null,
    controller: controllerView(scene, version),
    changes: memory.changes,
    links: fillLinks(scene.settings.links, values),
  };
}

/** Temporal may list dozens of pruned versions, whose views would otherwise be made and compared at every reading. */
const dormantViews = new WeakMap<VersionMemory, { place: string; settings: Scene['settings']; view: VersionView }>();

/** For a dormant version, the identical object each time. */
export function presentVersions(
  scene: Scene,
  versions: Version[],
  findings: Finding[],
  blind: string | null,
): VersionView[] {
  const { ref, site, settings } = scene;
  const place = `${refKey(ref)} ${site?.namespace} ${site?.uiUrl}`;
  return versions.map((version) => {
    const isOwn = ({ buildId }: { buildId?: string | undefined }): boolean => buildId === version.buildId;
    if (!version.dormant || findings.some(isOwn) || scene.work.figures.some(isOwn)) {
      return versionView(scene, version, findings, blind);
    }
    const known = dormantViews.get(version.memory);
    if (known?.place === place && known.settings === settings) return known.view;
    const view = versionView(scene, version, findings, blind);
    dormantViews.set(version.memory, { place, settings, view });
    return view;
  });
}
