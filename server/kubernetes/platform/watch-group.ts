import { z } from 'zod';
import { compareText } from '@/lib/format/text';
import type { PlatformReading } from '@/lib/observation';
import { cutLongText } from '@/lib/observation/limits';
import type { Api } from '../api';
import { jointStatus } from '../joint-status';
import type { Selection, Sink } from '../list-watch';
import type { Resource } from '../resources';
import type { Timing } from '../timing';
import { Watch } from '../watch';
import type { Parse } from './parse';

interface Member<Item> {
  watch: Watch;
  /** By UID. */
  items: Map<string, Item>;
}

const identity = z.object({ metadata: z.object({ uid: z.string() }) });

function uidOf(object: unknown): string | null {
  return identity.safeParse(object).data?.metadata.uid ?? null;
}

/** The watches of one kind, in as many selections as it takes. Only what `parse` returns is kept. */
export class WatchGroup<Item> {
  private members = new Map<string, Member<Item>>();

  constructor(
    private readonly api: Api,
    private readonly resource: Resource,
    private readonly parse: Parse<Item>,
    private readonly timing: Timing,
  ) {}

  /** Starts watching each selection when it is first asked for, and stops when it no longer is. */
  read(selections: Selection[]): PlatformReading<Item> {
    const before = this.members;
    this.members = new Map();
    for (const selection of selections) {
      const key = JSON.stringify(selection);
      this.members.set(key, before.get(key) ?? this.start(selection));
    }
    for (const [key, { watch }] of before) if (!this.members.has(key)) watch.stop();

    const members = [...this.members.values()];
    return {
      ...jointStatus(members.map(({ watch }) => watch)),
      items: members.flatMap(({ items }) => [...items].sort(([a], [b]) => compareText(a, b)).map(([, item]) => item)),
    };
  }

  private start(selection: Selection): Member<Item> {
    const { api, resource, timing } = this;
    const items = new Map<string, Item>();
    const watch = new Watch({ api, resource, selection, sink: this.sink(items), timing });
    void watch.run();
    return { watch, items };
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
    };
  }
}
