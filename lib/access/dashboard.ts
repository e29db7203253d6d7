import type { Dashboard } from '../api/dashboard';
import type { Scope } from '../api/scope';
import type { DeploymentRef } from '../observation/ref';
import type { StreamEvent } from '../views';
import { restrictDeployment, restrictFleet, restrictSummary, restrictTimeline } from './deployment';
import { perScope } from './per-scope';
import { restrictStatus } from './status';

/**
 * The one filter: what a viewer may not see does not exist here. It spreads nothing of `whole`, so a new method does
 * not compile until it is listed. What `whole` returns is shared between viewers, and is never changed.
 */
export function restrictDashboard(whole: Dashboard, scope: Scope): Dashboard {
  if (scope.seesEverything) return whole;
  const sees = ({ cluster, namespace }: DeploymentRef): boolean => scope.sees(cluster, namespace);

  function restrictEvent({ type, data }: StreamEvent, cluster: string): StreamEvent | null {
    switch (type) {
      case 'status':
        return { type, data: perScope(data, scope, () => restrictStatus(data, scope)) };
      case 'fleet':
        return { type, data: perScope(data, scope, () => restrictFleet(data, scope)) };
      case 'summary':
        return sees(data) ? { type, data: restrictSummary(data, scope) } : null;
      // They come only from `followOverview`, which applies the scope before it counts.
      case 'overview':
      case 'overview-patch':
        return null;
      case 'deployment':
        return sees(data) ? { type, data: perScope(data, scope, () => restrictDeployment(data, scope)) } : null;
      case 'timeline':
        return { type, data: perScope(data, scope, () => restrictTimeline(data, cluster, scope)) };
      // They are cut from events that have passed this filter.
      case 'pruned-versions':
      case 'earlier-events':
        return null;
    }
  }

  return {
    publicUrl: whole.publicUrl,
    status: () => restrictStatus(whole.status(), scope),
    fleet: () => restrictFleet(whole.fleet(), scope),
    async deployment(ref) {
      const view = sees(ref) ? await whole.deployment(ref) : null;
      return view && restrictDeployment(view, scope);
    },
    verdict(ref) {
      const view = sees(ref) ? whole.verdict(ref) : null;
      return view && restrictDeployment(view, scope);
    },
    async timeline(ref) {
      const timeline = sees(ref) ? await whole.timeline(ref) : null;
      return timeline && restrictTimeline(timeline, ref.cluster, scope);
    },
    async fleetAt(at) {
      const past = await whole.fleetAt(at, scope);
      return past && { status: restrictStatus(past.status, scope), fleet: restrictFleet(past.fleet, scope) };
    },
    async statusAt(at) {
      const status = await whole.statusAt(at, scope);
      return status && restrictStatus(status, scope);
    },
    overview: (query, at) => whole.overview(query, at, scope),
    followOverview: (query, send, onFault) => whole.followOverview(query, send, onFault, scope),
    async deploymentAt(ref, at) {
      const past = sees(ref) ? await whole.deploymentAt(ref, at) : null;
      return (
        past && {
          status: restrictStatus(past.status, scope),
          deployment: restrictDeployment(past.deployment, scope),
          timeline: restrictTimeline(past.timeline, ref.cluster, scope),
        }
      );
    },
    historyStart: async (ref) => (!ref || sees(ref) ? whole.historyStart(ref, scope) : null),
    samples: async (ref, from, to) => (sees(ref) ? whole.samples(ref, from, to) : null),
    activity: (query) => whole.activity(query, scope),
    subscribe(subject, send) {
      const ref = typeof subject === 'string' ? null : subject;
      const pass = (event: StreamEvent): void => {
        const shown = restrictEvent(event, ref?.cluster ?? '');
        if (shown) send(shown);
      };
      // The stream of a deployment that does not exist holds only the status.
      return whole.subscribe(ref && !sees(ref) ? 'status' : subject, pass);
    },
  };
}
