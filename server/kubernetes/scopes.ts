import { type Coverage, deploymentKinds, type WatchKind, type WatchStatus, watchKinds } from '@/lib/observation';
import { jointStatus } from './joint-status';
import { resourceName, resources } from './resources';
import type { Watch } from './watch';

/** The watches of one kind in one namespace, or in all. */
interface Scope {
  kind: WatchKind;
  namespace: string | null;
  watches: Watch[];
}

function statusOf({ kind, namespace, watches }: Scope): WatchStatus {
  return { kind, resource: resourceName(resources[kind]), namespace, ...jointStatus(watches) };
}

function isForbidden({ problem }: WatchStatus): boolean {
  return problem?.kind === 'forbidden';
}

/** Where each kind is watched: where we were asked to, and in the account's own namespace while that is forbidden. */
export class Scopes {
  private readonly asked: Scope[];
  /** By the cluster-wide scope that they stand in for. */
  private readonly fallbacks = new Map<Scope, Scope[]>();
  private readonly waitingForObjects = new Set<Scope>();

  constructor(
    private readonly namespaces: string[],
    /** The context's or the pod's own namespace. */
    private readonly home: string | null,
    private readonly createWatches: (kind: WatchKind, namespace: string | null) => Watch[],
  ) {
    this.asked = watchKinds.flatMap((kind) => {
      // The controller seldom lives beside its workers.
      const isWide = namespaces.length === 0 || kind === 'controllers' || resources[kind].clusterScoped;
      return (isWide ? [null] : namespaces).map((namespace) => this.create(kind, namespace));
    });
  }

  start(): void {
    for (const scope of this.asked) {
      if (scope.kind === 'events') this.waitingForObjects.add(scope);
      else this.run(scope);
    }
  }

  /** Starts and stops watches to suit the others' coverage. */
  adjust(): void {
    for (const scope of this.asked) if (scope.namespace === null) this.adjustFallback(scope);
    // Events come last, so that we can tell ours from the thousands that are not.
    const objectKinds = watchKinds.filter((kind) => kind !== 'events' && kind !== 'controllers');
    for (const scope of this.waitingForObjects) {
      if (objectKinds.some((kind) => this.coverage(kind, scope.namespace) === 'loading')) continue;
      this.waitingForObjects.delete(scope);
      this.run(scope);
    }
  }

  coverage(kind: WatchKind, namespace: string | null): Coverage {
    const asked = this.asked.find((scope) => scope.kind === kind && (scope.namespace ?? namespace) === namespace);
    if (!asked) return 'failed';
    const wide = jointStatus(asked.watches);
    const fallback = this.fallbacks.get(asked)?.find((scope) => scope.namespace === namespace);
    if (!fallback) return wide.coverage;
    const narrow = jointStatus(fallback.watches);
    // `loading` holds back every verdict, which is right only for the first answer.
    return narrow.coverage === 'loading' && wide.lastGoodAt !== null ? wide.coverage : narrow.coverage;
  }

  statuses(): WatchStatus[] {
    const narrowed = this.isNarrowed();
    return this.asked.flatMap((scope) => {
      const wide = statusOf(scope);
      const narrow = (this.fallbacks.get(scope) ?? []).map(statusOf);
      const allowed = narrow.filter((status) => !isForbidden(status));
      if (!narrowed || narrow.length === 0 || scope.kind === 'controllers') return [wide, ...allowed];
      // Beside a fleet of one namespace, only the list of deployments is missed elsewhere.
      const narrowedTo = deploymentKinds.includes(scope.kind) && allowed[0]?.namespace;
      return narrowedTo ? [{ ...wide, narrowedTo }, ...narrow] : narrow;
    });
  }

  /** Whether every deployment that we see comes from a fallback. */
  private isNarrowed(): boolean {
    const lists = this.asked.filter(({ kind }) => deploymentKinds.includes(kind));
    return (
      lists.every((scope) => statusOf(scope).coverage !== 'synced') &&
      lists.some((scope) => this.fallbacks.get(scope)?.some((narrow) => !isForbidden(statusOf(narrow))))
    );
  }

  private adjustFallback(scope: Scope): void {
    const status = statusOf(scope);
    const running = this.fallbacks.get(scope);
    if (running && status.coverage !== 'failed') {
      for (const watch of running.flatMap(({ watches }) => watches)) watch.stop();
      this.fallbacks.delete(scope);
    }
    if (running || !isForbidden(status) || resources[scope.kind].clusterScoped) return;
    // A kubeconfig made from a service account's token often names no namespace, but the refusal does.
    const home = this.home ?? status.problem?.detail.match(/"system:serviceaccount:([a-z0-9-]+):/)?.[1];
    const namespaces = this.namespaces.length > 0 ? this.namespaces : home ? [home] : [];
    const fallbacks = namespaces.map((namespace) => this.create(scope.kind, namespace));
    if (fallbacks.length > 0) this.fallbacks.set(scope, fallbacks);
    for (const fallback of fallbacks) this.run(fallback);
  }

  private create(kind: WatchKind, namespace: string | null): Scope {
    return { kind, namespace, watches: this.createWatches(kind, namespace) };
  }

  private run({ watches }: Scope): void {
    for (const watch of watches) void watch.run();
  }
}
