import { hash } from 'node:crypto';
import { versionFingerprint } from '@/lib/history/moments';
import { measure, measuresFingerprint } from '@/lib/history/samples';
import type { Memory, VersionMemory } from '@/lib/scene/memory';
import type { DeploymentView, VersionView } from '@/lib/views';

/** What tells whether a version must be written again. */
interface VersionDigests {
  /** Whether its deployment could not be seen, which leaves it unmeasured. */
  blind: boolean;
  routingUnread: boolean;
  /** Of its view. */
  fingerprint: string;
  /** Of its measures without the backlog, and with it. */
  shape: string;
  sample: string;
  /** Apart from the digests, because only a large enough change in it is written. */
  failing: number;
}

/** A fingerprint can run to many kilobytes, and one is remembered for every version of the fleet. */
export function digest(fingerprint: string): string {
  return hash('sha1', fingerprint, 'base64');
}

/** The memory of a pruned version comes as the same object each time. */
const prunedDigests = new WeakMap<VersionMemory, string>();

function shortened(version: VersionMemory): VersionMemory | string {
  if (version.phase !== 'pruned') return version;
  const known = prunedDigests.get(version) ?? digest(JSON.stringify(version));
  prunedDigests.set(version, known);
  return known;
}

/** A reading that confirms the routing is no reason to write, nor is a heartbeat: the next one makes up for it. */
export function memoryFingerprint(memory: Memory): string {
  const { routing, work, shelf, versions, ...rest } = memory;
  return JSON.stringify([
    rest,
    routing && { ...routing, asOfAt: 0 },
    work && { ...work, ledgers: [] },
    shelf?.packed,
    versions.map(shortened),
  ]);
}

/** A pruned version that has not changed comes as the same object. To remember the others would only slow the collector. */
const versionDigests = new WeakMap<VersionView, VersionDigests>();

export function digestsOf(version: VersionView, view: DeploymentView): VersionDigests {
  const known = versionDigests.get(version);
  if (known) return known;
  const [blind, routingUnread] = [view.blind !== null, view.routingUnread ?? false];
  const measures = measure(version, blind, routingUnread);
  const shape = measuresFingerprint(measures);
  const digests = {
    blind,
    routingUnread,
    fingerprint: digest(versionFingerprint(version)),
    shape: digest(shape),
    sample: digest(shape + JSON.stringify(measures.queues)),
    failing: measures.failingPercentage ?? 0,
  };
  if (version.phase === 'pruned') versionDigests.set(version, digests);
  return digests;
}
