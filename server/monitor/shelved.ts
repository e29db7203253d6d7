import { LRUCache } from 'lru-cache';
import { assess } from '@/lib/assess';
import { type DeploymentRef, refKey } from '@/lib/observation/ref';
import { unseen } from '@/lib/observation/unseen';
import { emptyMemory, type Memory } from '@/lib/scene/memory';
import type { Settings } from '@/lib/settings/settings';
import type { DeploymentView, VersionView } from '@/lib/views';
import { packer, shelvedComparison } from '../store/shelf';

/** Of JSON. An open page asks at each change of its deployment. */
const UNPACKED_BYTES = 2 * 2 ** 20;

const unpacked = new LRUCache<string, { packed: string; settings: Settings; versions: VersionView[] }>({
  maxSize: UNPACKED_BYTES,
  sizeCalculation: (entry) => JSON.stringify(entry).length,
});

/** The versions that a deployment's view leaves out, unpacked when someone asks. It needs no database. */
export class Shelved {
  constructor(
    private readonly memory: () => Memory,
    private readonly settings: Settings,
  ) {}

  /** The view with every version that its `builds` names. */
  complete(view: DeploymentView): DeploymentView {
    const { builds, ...whole } = view;
    if (!builds) return view;
    const versions = new Map([...this.versions(view), ...view.versions].map((each) => [each.buildId, each]));
    return { ...whole, versions: builds.flatMap((buildId) => versions.get(buildId) ?? []) };
  }

  comparisonOf(buildId: string): VersionView['comparison'] {
    const { shelf } = this.memory();
    return (shelf && shelvedComparison(shelf, buildId)) ?? null;
  }

  private versions({ cluster, namespace, name }: DeploymentRef): VersionView[] {
    const { settings } = this;
    const { shelf, temporal, owner } = this.memory();
    if (!shelf) return [];
    const ref = { cluster, namespace, name };
    const place = JSON.stringify([refKey(ref), temporal, owner]);
    const known = unpacked.get(place);
    if (known?.packed === shelf.packed && known.settings === settings) return known.versions;
    const memory = { ...emptyMemory, temporal, owner, versions: packer.unpack(shelf.packed) };
    const lastPrunedAt = Math.max(...shelf.versions.map(({ prunedAt }) => prunedAt));
    const { versions } = assess(unseen(ref, 'loading'), memory, settings, lastPrunedAt).view;
    unpacked.set(place, { packed: shelf.packed, settings, versions });
    return versions;
  }
}
