import { deflateSync, inflateSync } from 'node:zlib';
import type { Shelf, VersionMemory } from '@/lib/scene/memory';
import { versionMemorySchema } from '@/lib/scene/memory-schema';
import type { Packer } from '@/lib/scene/shelf';

/** A line a version, in the order of the shelf's list. It throws if they are damaged. */
export function linesOf(packed: string): string[] {
  return inflateSync(Buffer.from(packed, 'base64')).toString().split('\n');
}

export const packer: Packer = {
  pack: (versions) => deflateSync(versions.map((version) => JSON.stringify(version)).join('\n')).toString('base64'),
  unpack: (packed) => linesOf(packed).flatMap((line) => versionMemorySchema.safeParse(JSON.parse(line)).data ?? []),
};

/** The activity asks for one of each rollout on a page, so nothing else is parsed. */
export function shelvedComparison({ versions, packed }: Shelf, build: string): VersionMemory['comparison'] {
  const index = versions.findIndex(({ buildId }) => buildId === build);
  const line = index < 0 ? undefined : linesOf(packed)[index];
  return line ? versionMemorySchema.shape.comparison.safeParse(JSON.parse(line).comparison).data : undefined;
}
