import { summarise } from '../present/summary';
import { emptyMemory, type Memory } from '../scene/memory';
import type { DeploymentView } from '../views';
import { deploymentFingerprint, versionFingerprint } from './moments';

/** Throws if the view, which came from stored JSON, is too damaged to be listed or stored. */
export function assertUsable(view: DeploymentView): void {
  summarise(view);
  deploymentFingerprint(view);
  for (const version of view.versions) versionFingerprint(version);
}

/**
 * Stored JSON can be valid and yet of the wrong shape. This gives `judge`, which must be pure, the whole memory, or
 * failing that, each field that it can take and an empty one for the rest.
 */
export function judgeStored<T extends { view: DeploymentView }>(
  stored: Memory,
  judge: (memory: Memory) => T,
): { result: T; isDamaged: boolean } {
  function attempt(memory: Memory): T | null {
    try {
      const result = judge(memory);
      assertUsable(result.view);
      return result;
    } catch {
      return null;
    }
  }
  const whole = attempt(stored);
  if (whole) return { result: whole, isDamaged: false };
  let kept = emptyMemory;
  for (const [field, value] of Object.entries(typeof stored === 'object' ? { ...stored } : {})) {
    const wider = { ...kept, [field]: value };
    if (attempt(wider)) kept = wider;
  }
  return { result: judge(kept), isDamaged: true };
}
