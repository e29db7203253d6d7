import { z } from 'zod';
import type { PlatformReading } from '@/lib/observation';
import { compareText } from '@/lib/text';
import { cutLongText } from '@/lib/upstream-limits';
import type { Api } from '../api';
import { jointStatus } from '../joint-status';
import type { Resource } from '../resources';
import { type Sink, type Timing, Watch } from '../watch';
import type { Parse } from './parse';

export interface Scope {
  namespace: string | null;
  fieldSelector: string | undefined;
}

const identity = z.object({ metadata: z.object({ uid: z.string() }) });

function uidOf(object: unknown): string | null {
  return identity.safeParse(object).data?.metadata.uid ?? null;
}

/** The watches of one kind, in as many scopes as it takes. Only what `parse` returns is kept. */
export class WatchGroup<Item> {
  private readonly members = new Map<string, { watch: Watch; items: Map<string, Item> }>();

  constructor(
    private readonly api: Api,
    private readonly resource: Resource,
    private readonly parse: Parse<Item>,
    private readonly timing: Timing,
  ) {}

  /** Starts watching each scope when it is first asked for. */
  read(scopes: Scope[]): PlatformReading<Item> {
    const members = scopes.map((scope) => this.member(scope));
    return {
      ...jointStatus(members.map(({ watch }) => watch)),
      items: members.flatMap(({ items }) => [...items].sort(([a], [b]) => compareText(a, b)).map(([, item]) => item)),
    };
  }

  private member(scope: Scope): { watch: Watch; items: Map<string, Item> } {
    const key = JSON.stringify(scope);
    const known = this.members.get(key);
    if (known) return known;
    const items = new Map<string, Item>();
    const member = { watch: new Watch(this.api, this.resource, scope, this.sink(items), this.timing), items };
    this.members.set(key, member);
    void member.watch.run();
    return member;
  }

  private sink(items: Map<string, Item>): Sink {
    return {
      put: (object) => {
        const uid = uidOf(object);
        if (uid === null) return null;
        const item = this.parse(object);
        if (item === null) items.delete(uid);
        else items.set(uid, cutLongText(item));
        return uid;
      },
      remove: (object) => void items.delete(uidOf(object) ?? ''),
      keepOnly: (uids) => {
        for (const uid of items.keys()) if (!uids.has(uid)) items.delete(uid);
      },
      // The monitor reads the cluster on every pass.
      coverageChanged: () => {},
    };
  }
}
