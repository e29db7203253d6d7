import { createHmac } from 'node:crypto';

/** A person's groups, short enough for a cookie. */
export type PackedGroups =
  /** Of all their groups, so that any later `access` can be applied. */
  | { hashes: string }
  /** One for each group that `access` names. They hold only while it names the same groups. */
  | { bits: string; of: string };

/** In base64, which makes 48 bits. */
const HASH_LENGTH = 8;

export class GroupCodec {
  private readonly byHash: Map<string, string>;
  private readonly digest: string;

  /** With `secret`, nobody can make up a group whose hash is that of another. */
  constructor(
    private readonly secret: string,
    private readonly named: string[],
  ) {
    this.byHash = new Map(named.map((group) => [this.hash(group), group]));
    this.digest = this.hash(JSON.stringify(named));
  }

  pack(groups: string[], mostBytes: number): PackedGroups {
    if (groups.length * HASH_LENGTH <= mostBytes) return { hashes: groups.map((group) => this.hash(group)).join('') };
    const theirs = new Set(groups);
    const bits = BigInt(`0b0${this.named.map((group) => Number(theirs.has(group))).join('')}`);
    return { bits: bits.toString(16), of: this.digest };
  }

  /** Those of them that `access` names. Null when that cannot be told, and the person must sign in again. */
  unpack(packed: PackedGroups | undefined): string[] | null {
    if (!packed) return null;
    if ('hashes' in packed) {
      const hashes = packed.hashes.match(new RegExp(`.{${HASH_LENGTH}}`, 'g')) ?? [];
      return hashes.flatMap((hash) => this.byHash.get(hash) ?? []);
    }
    if (packed.of !== this.digest) return null;
    const bits = BigInt(`0x${packed.bits}`).toString(2).padStart(this.named.length, '0');
    return this.named.filter((_, index) => bits[index] === '1');
  }

  private hash(text: string): string {
    return createHmac('sha256', this.secret).update(`group ${text}`).digest('base64url').slice(0, HASH_LENGTH);
  }
}
