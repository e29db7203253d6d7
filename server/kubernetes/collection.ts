import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { clip, compareText } from '@/lib/format/text';
import { cutLongText } from '@/lib/observation/limits';
import { objectKey, type Parser, type Ties } from './parse/wire';

/** All that we keep of one object. Exactly one of `value` and `fault` is null. */
export interface Entry<T = unknown> extends Ties {
  key: string;
  uid: string;
  /** Empty for a cluster-scoped object. */
  namespace: string;
  name: string;
  value: T | null;
  fault: string | null;
}

const identity = z.object({
  metadata: z.object({ uid: z.string(), namespace: z.string().default(''), name: z.string() }),
});
const indexed = ['uid', 'parent', 'selector'] as const;

function describe({ issues: [issue] }: z.ZodError): string {
  return clip(`${issue?.path.join('.')}: ${issue?.message}`, 200);
}

/** The parsed objects of one kind, indexed by their ties. */
export class Collection<T> {
  private readonly entries = new Map<string, Entry<T>>();
  private readonly index = new Map<string, Set<Entry<T>>>();

  /** `onChange` gets the entry that left and the one that came, so that a move tells both owners. */
  constructor(
    private readonly parser: Parser<T>,
    private readonly onChange: (entry: Entry<T>) => void,
  ) {}

  get(key: string | undefined): Entry<T> | undefined {
    return key === undefined ? undefined : this.entries.get(key);
  }

  all(): Entry<T>[] {
    return [...this.entries.values()];
  }

  find(field: (typeof indexed)[number], value: string | undefined): Entry<T>[] {
    const found = value === undefined ? undefined : this.index.get(`${field} ${value}`);
    return [...(found ?? [])].sort((a, b) => compareText(a.key, b.key));
  }

  put(object: unknown): string | null {
    const metadata = identity.safeParse(object).data?.metadata;
    if (!metadata) return null;
    const key = objectKey(metadata.namespace, metadata.name);
    const { data, error } = this.parser.value.safeParse(object);
    const ties = this.parser.ties.safeParse(object).data;
    const fault = error ? describe(error) : null;
    const entry = { ...cutLongText({ ...ties, value: data ?? null }), ...metadata, key, fault };
    if (isDeepStrictEqual(entry, this.entries.get(key))) return key;

    this.drop(key);
    this.entries.set(key, entry);
    for (const indexKey of this.indexKeys(entry)) {
      this.index.set(indexKey, (this.index.get(indexKey) ?? new Set()).add(entry));
    }
    this.onChange(entry);
    return key;
  }

  /** By UID, so that news of an old object's end cannot remove its namesake. */
  remove(object: unknown): void {
    for (const { key } of this.find('uid', identity.safeParse(object).data?.metadata.uid)) this.drop(key);
  }

  drop(key: string): void {
    const entry = this.entries.get(key);
    if (!entry) return;
    this.entries.delete(key);
    for (const indexKey of this.indexKeys(entry)) {
      const peers = this.index.get(indexKey);
      peers?.delete(entry);
      if (peers?.size === 0) this.index.delete(indexKey);
    }
    this.onChange(entry);
  }

  private indexKeys(entry: Entry<T>): string[] {
    return indexed.flatMap((field) => (entry[field] === undefined ? [] : `${field} ${entry[field]}`));
  }
}
