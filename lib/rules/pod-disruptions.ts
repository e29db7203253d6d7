import type { Hit, Rule } from '../findings/rule';
import { listNames, named, say, withFullStop } from '../format/sentence';
import { compareText, plural } from '../format/text';
import { formatDuration, MINUTE } from '../format/time';
import { evictionIn } from '../scene/evictions';
import type { Eviction, Need } from '../scene/memory';
import { activePods } from '../scene/pods';
import type { Scene, Version } from '../scene/scene';
import { thresholds } from '../settings/thresholds';
import { describeNode, describePods, kubectl } from './commands';
import { deadQueues, liveVersions, podsAre, stake, workerSymptoms } from './phrases';

interface EvictedPod extends Eviction {
  pod: string;
}

/** These rules do without Events. But what they found with them is not disproved by losing sight of them. */
function eventsIfSeen({ sees }: Scene): Need[] {
  return sees.events ? ['events'] : [];
}

/** The Deployment's own count lags behind its pods. */
function isShort({ workload, pods }: Version): boolean {
  return activePods(pods).filter(({ ready }) => ready).length < (workload?.wanted ?? 0);
}

/** Newest first. A pod that was deleted before we saw it is known only by its Event. */
function evictionsOf({ now }: Scene, { events, podMemories }: Version): EvictedPod[] {
  const byPod = new Map<string, Eviction>();
  for (const event of events.toReversed()) {
    const eviction = evictionIn(event);
    if (eviction) byPod.set(event.objectName, eviction);
  }
  for (const { name, eviction } of podMemories) {
    if (eviction) byPod.set(name, { ...eviction, message: eviction.message ?? byPod.get(name)?.message ?? null });
  }
  return [...byPod]
    .map(([pod, eviction]) => ({ pod, ...eviction }))
    .filter(({ at }) => now - at < thresholds.repeatedEvictionsMs)
    .sort((a, b) => b.at - a.at || compareText(a.pod, b.pod));
}

/** One node can lose several pods at once, which is no repeat. More pods than it wants means a replacement went too. */
function repeats({ workload }: Version, evictions: EvictedPod[]): boolean {
  const spanMs = (evictions[0]?.at ?? 0) - (evictions.at(-1)?.at ?? 0);
  return spanMs > MINUTE || evictions.length > Math.max(workload?.wanted ?? 0, 1);
}

function evictionHit(scene: Scene, version: Version): Hit[] {
  const all = evictionsOf(scene, version);
  const isRecent = ({ at }: EvictedPod): boolean => scene.now - at < thresholds.gonePodMemoryMs;
  const forced = all.filter(({ kind }) => kind !== 'drained');
  // A drain is worth a word only while it is why nothing polls.
  const isMissed =
    deadQueues(version).length > 0 && version.pods.every((pod) => pod.terminating || !pod.workerStartedAt);
  const drains = isMissed && isShort(version) ? all.filter(({ kind }) => kind === 'drained').filter(isRecent) : [];
  const evictions = forced.some(isRecent) ? forced : drains;
  const [last] = evictions;
  if (!last) return [];
  const isRepeated = last.kind !== 'drained' && repeats(version, evictions);
  const how = evictions.every(({ kind }) => kind === last.kind) ? last.kind : 'evicted or preempted';
  const were = evictions.length === 1 ? 'A pod was' : `${evictions.length} pods were`;
  const when = isRepeated ? ` within ${formatDuration(thresholds.repeatedEvictionsMs)}` : '';
  const node = version.pods.find(({ name }) => name === last.pod)?.node;
  const reason = last.kind === 'preempted' ? 'Preempted' : 'Evicted';
  const listing = ['get', 'events', '--field-selector', `reason=${reason}`, '--sort-by=.lastTimestamp'];
  const remedies = {
    evicted: 'Make its requests and limits cover what the message names, or give the nodes more of it',
    preempted: 'Give its pods a higher priority class, or give the cluster more room',
    drained: 'Run more than one replica, with a PodDisruptionBudget',
  };
  return [
    {
      version,
      pod: last.pod,
      needs: [...eventsIfSeen(scene), ...(last.kind === 'drained' ? (['pollers'] as const) : [])],
      severity: isRepeated ? 'warning' : 'info',
      explains: isRepeated || isShort(version) ? workerSymptoms : [],
      summary: `${were} ${how === 'drained' ? 'taken off a node' : how}${when}${last.message ? `: ${last.message}` : ''}`,
      impact: isShort(version) ? stake(scene, version) : 'Any tasks that were running there had to start again.',
      evidence: evictions.slice(0, 3).map(({ pod, message, at }) => ({
        text: withFullStop(say`${named(pod)}${message === last.message || !message ? ' was stopped' : `: ${message}`}`),
        atLabel: 'At',
        at,
      })),
      nextSteps: [
        last.kind === 'drained'
          ? describePods(scene, version, activePods(version.pods))
          : { text: 'List such Events in the namespace', command: kubectl(scene, ...listing) },
        ...(node ? [describeNode(scene, node)] : []),
        { text: remedies[last.kind] },
      ],
    },
  ];
}

export const podsEvicted: Rule = {
  id: 'PodsEvicted',
  group: 'Causes',
  title: 'Pods evicted',
  aliases: ['Evicted', 'Preempted'],
  severity: 'warning',
  severityNote: 'warning when it repeats; otherwise info',
  firesWhen: `A pod was evicted or preempted in the last ${formatDuration(thresholds.gonePodMemoryMs)}.`,
  meaning: `A node ran short, a pod used more storage than its limit, or a pod of higher priority needed the room. It repeats when more pods go within ${formatDuration(thresholds.repeatedEvictionsMs)}, other than together. A node drain is normal, and shows only while it leaves a queue without a worker.`,
  mend: "Follow the eviction's message: correct the pod's requests, limits or priority, or add capacity.",
  explains: workerSymptoms,
  needs: ['pods'],
  check: (scene) => liveVersions(scene).flatMap((version) => evictionHit(scene, version)),
};

function lostNodeHit(scene: Scene, version: Version): Hit[] {
  const lost = version.pods.filter(({ nodeLostAt }) => nodeLostAt !== null);
  const [first] = lost;
  if (!first) return [];
  const nodes = [...new Set(lost.flatMap(({ node }) => node ?? []))];
  const total = new Set([...activePods(version.pods), ...lost]).size;
  const where = nodes.length > 1 ? say`nodes ${listNames(nodes)}, which are` : say`node ${listNames(nodes)}, which is`;
  // Such a pod stays Terminating until its node is back or deleted.
  const isReplaced = lost.every(({ terminating }) => terminating) && !isShort(version);
  // A worker can outlive its kubelet, and go on working.
  const live = version.queues.flatMap(({ pollers }) => pollers).filter(({ state }) => state === 'live');
  const stuck = lost.flatMap(({ name, terminating }) =>
    terminating || live.some(({ pod }) => (pod ?? name) === name) ? [] : name,
  );
  const replace = {
    text: `Kubernetes replaces such a pod after five minutes by default. To replace ${stuck.length === 1 ? 'it' : 'them'} now`,
    command: kubectl(scene, 'delete', 'pod', ...stuck, '--wait=false'),
  };
  return [
    {
      version,
      pod: first.name,
      needs: eventsIfSeen(scene),
      ...(isReplaced && { severity: 'info', explains: [] }),
      summary: say`${podsAre(lost.length, total)} on ${nodes.length > 0 ? where : 'a node that is'} not ready`,
      impact: isReplaced
        ? `Kubernetes is deleting ${plural(lost.length, 'pod')}, and the build has all its replicas.`
        : stake(scene, version),
      evidence: lost.slice(0, 3).map(({ name, nodeLostAt }) => ({
        text: say`No kubelet reports on ${named(name)}.`,
        atLabel: 'Since',
        at: nodeLostAt,
      })),
      nextSteps: [
        first.node ? describeNode(scene, first.node) : describePods(scene, version, lost),
        ...(stuck.length > 0 && deadQueues(version).length > 0 ? [replace] : []),
      ],
    },
  ];
}

export const nodeLost: Rule = {
  id: 'NodeLost',
  group: 'Causes',
  title: 'Node lost',
  aliases: ['NodeNotReady'],
  severity: 'warning',
  severityNote: 'warning; info once its pods are replaced',
  firesWhen: "A pod's node is not ready.",
  meaning:
    "The node is down or cut off, so its pods' logs cannot be read and their containers only seem to run. Rollcall tells this from the pod and its Events, and needs no permission on nodes.",
  mend: 'Bring the node back or remove it. Deleting the pod gets it replaced at once.',
  explains: workerSymptoms,
  needs: ['pods'],
  check: (scene) => liveVersions(scene).flatMap((version) => lostNodeHit(scene, version)),
};
