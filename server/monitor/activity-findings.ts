import { LRUCache } from 'lru-cache';
import { findingOf, mostTelling, type Sighting } from '@/lib/activity/sightings';
import { SECOND } from '@/lib/format/time';
import type { Revision } from '@/lib/history/event';
import { refKey, refOf } from '@/lib/observation/ref';
import type { DeploymentView, Finding, TimelineEvent } from '@/lib/views';
import { readViewsAt } from '../store/activity-reads';
import { findingsMomentSchema } from '../store/parse';
import type { Db } from '../store/schema';

/** Of JSON. */
const KEPT_BYTES = 4 * 2 ** 20;

/** A finding on a deployment's timeline. */
export interface Logged {
  view: DeploymentView;
  /** As it stands now. */
  event: TimelineEvent;
  /** Those of all the deployment's findings. */
  revisions: Revision[];
}

export interface Seen extends Sighting {
  /** When it became a note, and so stopped being a problem. */
  loweredAt: number | null;
}

function liveOf({ view, event }: Logged): Finding | undefined {
  return view.findings.find(({ id }) => id === event.findingId);
}

/** Findings are tied to each other as one of them opens or worsens. The last view has what was read later. */
function instantsOf({ event, revisions }: Logged): number[] {
  const own = revisions.filter((revision) => revision.event.findingId === event.findingId);
  const closing = event.until ? own.slice(-1).map(({ recordedAt }) => recordedAt - 1) : [];
  const [firstAt = 0, lastAt = Infinity] = [own[0]?.recordedAt, closing[0]];
  // A finding that flaps has a revision for each return, which tells nothing new.
  const changes = new Map(
    revisions.toReversed().map(({ event: each, recordedAt }) => [`${each.findingId} ${each.severity}`, recordedAt]),
  );
  const meanwhile = [...changes.values()].filter((at) => at >= firstAt && at <= lastAt);
  return [...new Set([...meanwhile, ...closing])].sort((a, b) => a - b);
}

/** An event has a finding's times and sentence. Its card and its cause are in the views of those times. */
export class FindingReader {
  private readonly known = new LRUCache<string, Seen>({
    maxSize: KEPT_BYTES,
    sizeCalculation: (seen, key) => JSON.stringify(seen).length + key.length,
  });

  constructor(private readonly db: Db) {}

  /** No view is kept before `keptFrom`. */
  async read(logged: Logged[], keptFrom: number, now: number): Promise<Map<Logged, Seen>> {
    const found = new Map<Logged, Seen>();
    const wanted = new Map<string, number[]>();
    const missing: { each: Logged; key: string; times: number[] }[] = [];
    for (const each of logged) {
      const times = instantsOf(each);
      const key = `${each.event.findingId} ${times.join()} ${liveOf(each)?.severity}`;
      const known = this.known.get(key);
      if (known && known.at >= keptFrom) {
        found.set(each, known);
        continue;
      }
      const earliest = each.event.until ? Math.min(keptFrom, times.at(-1) ?? 0) : keptFrom;
      const kept = times.map((at) => Math.max(at, earliest));
      missing.push({ each, key, times: kept });
      wanted.set(refKey(each.view), [...new Set([...(wanted.get(refKey(each.view)) ?? []), ...kept])]);
    }
    const views = await readViewsAt(this.db, wanted, findingsMomentSchema);
    for (const { each, key, times } of missing) {
      const sightings = times.flatMap((at) => {
        const finding = views
          .get(refKey(each.view))
          ?.get(at)
          ?.findings.find(({ id }) => id === each.event.findingId);
        return finding ? { at, finding } : [];
      });
      const live = liveOf(each);
      const [first = { at: times[0] ?? now, finding: live ?? findingOf(each.event, refOf(each.view)) }, ...later] =
        sightings;
      const best = mostTelling(first, ...later);
      const last = live ? { at: now, finding: live } : sightings.at(-1);
      const loweredAt = last?.finding.severity === 'info' ? await this.loweredAt(each, best.at, last.at) : null;
      const seen = { ...best, loweredAt };
      this.known.set(key, seen);
      found.set(each, seen);
    }
    return found;
  }

  /** No event marks it, so this halves the stretch between a view with the problem and one with the note. */
  private async loweredAt(logged: Logged, problemAt: number, noteAt: number): Promise<number> {
    if (noteAt - problemAt <= SECOND) return noteAt;
    const subject = refKey(logged.view);
    const at = Math.round((problemAt + noteAt) / 2);
    const views = await readViewsAt(this.db, new Map([[subject, [at]]]), findingsMomentSchema);
    const finding = views
      .get(subject)
      ?.get(at)
      ?.findings.find(({ id }) => id === logged.event.findingId);
    return finding?.severity === 'info' ? this.loweredAt(logged, problemAt, at) : this.loweredAt(logged, at, noteAt);
  }
}
