import type { Drift, Fingerprint, Workload } from '../observation';
import type { VersionMemory } from './memory';
import type { Context } from './scene';

type Part = Pick<Drift, 'area' | 'container' | 'name'>;
type FirstParts = NonNullable<VersionMemory['firstParts']>;

function keyOf({ area, container, name }: Part): string {
  return `${area} ${container} ${name}`;
}

/** Settings are left out, since the API server fills most of them in again. */
function removableParts({ containers, initContainers = [], annotations, parts = [] }: Workload): Part[] {
  const toParts = (area: Part['area'], container: string | null, prints: Fingerprint[]): Part[] =>
    prints.map(({ name }) => ({ area, container, name }));
  return [
    ...[...containers, ...initContainers].flatMap(({ name, env, args }) => [
      ...toParts('env', name, env),
      ...toParts('args', name, args),
    ]),
    ...toParts('annotations', null, annotations),
    ...parts.flatMap(({ area, container, name }) => (area === 'settings' ? [] : { area, container, name })),
  ];
}

function firstPartsOf(workload: Workload): FirstParts[number] {
  const edited = new Set(workload.drift?.filter(({ change }) => change === 'added').map(keyOf));
  const parts = removableParts(workload).filter((part) => !edited.has(keyOf(part)));
  return { workload: workload.name, createdAt: workload.createdAt, parts };
}

/**
 * Managed fields tell what someone has set, but not what someone has removed. So this adds to each Deployment's drift
 * the names that it had when we first saw it, and has lost. Under a custom build ID, the controller removes them too.
 */
export function trackRemovals(
  { resource, sees }: Context,
  workloads: Workload[],
  known: FirstParts | undefined,
): { workloads: Workload[]; firstParts: FirstParts | undefined } {
  if (!sees.workloads) return { workloads, firstParts: known };
  if (resource?.customBuildId || workloads.length === 0) return { workloads, firstParts: undefined };
  const firstParts = workloads.map(
    (each) =>
      known?.find(({ workload, createdAt }) => workload === each.name && createdAt === each.createdAt) ??
      firstPartsOf(each),
  );
  const withRemovals = workloads.map((workload, index): Workload => {
    const present = new Set(removableParts(workload).map(keyOf));
    const removals = (firstParts[index]?.parts ?? [])
      .filter((part) => !present.has(keyOf(part)))
      .map((part): Drift => ({ ...part, change: 'removed', by: null, at: null }));
    return removals.length > 0 ? { ...workload, drift: [...(workload.drift ?? []), ...removals] } : workload;
  });
  return { workloads: withRemovals, firstParts };
}
