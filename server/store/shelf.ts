import { deflateSync, inflateSync } from 'node:zlib';
import type { Shelf, VersionMemory } from '@/lib/scene/memory';
import { versionMemorySchema } from '@/lib/scene/memory-schema';
import type { Packer } from '@/lib/scene/shelf';

/** A line a version, in the order of the shelf's list. It throws if they are damaged. */
export function linesOf(packed: string): string[] {
  return inflateSync(Buffer.from(packed, 'base64')).toString().split('\n');
}

function parseLine(line: string): VersionMemory | undefined {
  return versionMemorySchema.safeParse(JSON.parse(line)).data;
}

export const packer: Packer = {
  pack: (versions) => deflateSync(versions.map((version) => JSON.stringify(version)).join('\n')).toString('base64'),
  unpack: (packed) => linesOf(packed).flatMap((line) => parseLine(line) ?? []),
};

export function unpackOne({ versions, packed }: Shelf, build: string): VersionMemory | undefined {
  const index = versions.findIndex(({ buildId }) => buildId === build);
  const line = index < 0 ? undefined : linesOf(packed)[index];
  return line === undefined ? undefined : parseLine(line);
}
