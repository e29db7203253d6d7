import { iso, SECOND } from '../format/time';
import { watchOf } from '../observation';
import type { DeploymentRef } from '../observation/ref';
import { deploymentRules } from '../rules';
import type { Scene } from '../scene/scene';
import { isHolding, type TrackedFinding } from '../scene/tracked-findings';
import { isLoading } from '../scene/visibility';
import { sidecarImages } from '../scene/worker-container';
import { isRuleIgnored } from '../settings/ignored-rules';
import type { Facts } from '../views';
import type { ReadPlan } from './plan';

export function ignoredRulesOf({ namespace, name }: DeploymentRef, patterns: string[]): string[] {
  if (patterns.length === 0) return [];
  return deploymentRules.map(({ id }) => id).filter((id) => isRuleIgnored(patterns, id, `${namespace}/${name}`));
}

function resourceFacts({ resource, kubernetes, target, ref, containers }: Scene): Facts['resource'] {
  if (!resource || kubernetes.coverage[watchOf(resource)] !== 'synced') return null;
  const named = target?.workloads.flatMap(({ containers }) => containers.map(({ image }) => image)) ?? [];
  const running = target?.pods.flatMap(({ containers }) => containers.flatMap(({ imageId }) => imageId ?? [])) ?? [];
  const sidecars = sidecarImages(target?.workloads ?? [], ref.name, containers);
  return {
    generation: resource.generation,
    observedGeneration: resource.observedGeneration,
    deleting: resource.deletingAt !== null,
    target: resource.target?.buildId ?? null,
    images: [...new Set([...named, ...running])].sort(),
    ...(sidecars.length > 0 && { sidecarImages: sidecars }),
  };
}

export function presentFacts(scene: Scene, tracked: TrackedFinding[], plan: ReadPlan | null): Facts {
  const { ref, settings, temporal } = scene;
  return {
    pollIntervalSeconds: settings.pollIntervalMs / SECOND,
    loading: isLoading(scene),
    resource: resourceFacts(scene),
    temporal: temporal && {
      routing: temporal.routing && { current: temporal.routing.current },
      problem: temporal.problem && { kind: temporal.problem.kind, since: iso(temporal.problem.sinceAt) },
    },
    workAtRest: plan?.work?.pace === 'rare' && temporal?.failingQueues !== undefined,
    workProblem: temporal?.work?.problem?.kind ?? null,
    suspectedRules: [...new Set(tracked.filter(isHolding).map(({ rule }) => rule))],
    ignoredRules: ignoredRulesOf(ref, settings.ignoreRules),
  };
}
