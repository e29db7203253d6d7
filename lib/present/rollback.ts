import { iso } from '../format/time';
import type { Step } from '../scene/memory';
import type { Scene } from '../scene/scene';
import type { Rollout } from '../views';

function hasTraffic({ phase }: Step): boolean {
  return phase === 'ramping' || phase === 'current';
}

/** The last build to lose its traffic was rolled back if the current one had served before it. */
export function rollbackOf({ current, candidate, versions }: Scene): Rollout['rolledBack'] {
  const servedAt = current?.memory.steps.find(({ phase }) => phase === 'current')?.at;
  if (servedAt === undefined || candidate) return undefined;
  const [last] = versions
    .flatMap(({ buildId, memory: { steps } }) => {
      const [first, end] = [steps.find(hasTraffic), steps[steps.findLastIndex(hasTraffic) + 1]];
      return first && end && buildId !== current?.buildId ? [{ buildId, first, end }] : [];
    })
    .sort((a, b) => b.end.at - a.end.at);
  if (!last || last.first.at <= servedAt) return undefined;
  return { buildId: last.buildId, at: iso(last.end.at), approximate: last.end.timing === 'approximate' };
}
