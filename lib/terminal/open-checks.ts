import { withoutFullStop } from '../format/text';
import { SECOND } from '../format/time';
import { queueKey } from '../observation';
import { deploymentRules } from '../rules';
import type { Facts, Finding, SourceView } from '../views';
import { isRetired, isServing } from '../views/health';
import { unproven } from './liveness';
import type { DeploymentSnapshot, FleetSnapshot, OwnReadings } from './snapshot';

/** Something that keeps a verdict from being final. */
export interface OpenCheck {
  text: string;
  /** It could hide a critical finding, so "fine" cannot be said. */
  hidesCritical: boolean;
  /** Waiting can lift it. */
  transient: boolean;
}

/** A source gets this long to recover from a first failure, such as a connection that was reset. */
const RETRY_MS = 3 * SECOND;

function mayRecover({ kind, since }: { kind: string; since: string }, now: number): boolean {
  return kind === 'rate-limited' || now - Date.parse(since) < RETRY_MS;
}

function isRetrying({ problem }: SourceView, now: number): boolean {
  return problem !== null && mayRecover(problem, now);
}

/** Further readings can be expected. */
export function isTemporalComing({ temporal }: Facts, now: number): boolean {
  return temporal !== null && (temporal.problem === null || mayRecover(temporal.problem, now));
}

/** Why the list of WorkerDeployments is not known to be whole. */
export function listingCheck({ status: { listing, sources }, silence, now }: FleetSnapshot): OpenCheck | null {
  if (silence) return { text: silence.text, hidesCritical: true, transient: now - silence.sinceAt < RETRY_MS };
  if (listing === 'synced') return null;
  if (listing === 'loading') return { text: 'Waiting for Kubernetes', hidesCritical: true, transient: true };
  if (listing === 'absent') {
    return { text: 'The cluster has no WorkerDeployment kind. Check --context', hidesCritical: true, transient: false };
  }
  const watches = sources.filter(({ system }) => system === 'kubernetes');
  const failed = watches.find(({ problem, optional }) => problem && !optional);
  return {
    text: `Cannot list WorkerDeployments${failed ? ` in ${failed.cluster}: ${failed.problem?.detail}` : ''}`,
    hidesCritical: true,
    // One cluster's failure hides that another has yet to answer.
    transient: watches.some((watch) => !watch.optional && (watch.state === 'loading' || isRetrying(watch, now))),
  };
}

export function holdCheck({ rule, severity }: Pick<Finding, 'rule' | 'severity'>): OpenCheck {
  return {
    text: `${rule} is suspected, but has not yet lasted as long as --hold-time`,
    hidesCritical: severity === 'critical',
    transient: true,
  };
}

/** Notes are not worth the wait: they change neither health nor the exit code. */
export function holdChecks({ facts: { suspectedRules, ignoredRules } }: DeploymentSnapshot): OpenCheck[] {
  return deploymentRules
    .filter(({ id, severity }) => suspectedRules.includes(id) && !ignoredRules.includes(id) && severity !== 'info')
    .map(({ id, severity }) => holdCheck({ rule: id, severity }));
}

function awaitsDetail({ plan, observation: { temporal } }: OwnReadings): boolean {
  if (!plan || !temporal || temporal.problem) return false;
  const gates = plan.gates.filter(({ pace }) => pace !== 'rare');
  return (
    gates.some(({ workflowId }) => !temporal.gates.some((gate) => gate.workflowId === workflowId)) ||
    plan.backlogs.some((buildId) => !temporal.backlogs.some((backlog) => backlog.buildId === buildId))
  );
}

function awaitsLeftovers({ plan, observation: { temporal } }: OwnReadings): boolean {
  if (!plan?.leftovers || !temporal?.leftovers || temporal.problem) return false;
  const { pinnedBuilds, stranded } = temporal.leftovers;
  return (
    pinnedBuilds === undefined ||
    plan.leftovers.stranded.some(({ buildId }) => !stranded.some((reading) => reading.buildId === buildId)) ||
    plan.queues.some((queue) => !temporal.queues.some((reading) => queueKey(reading) === queueKey(queue))) ||
    plan.versions.some(({ buildId }) => !temporal.versionQueues.some((reading) => reading.buildId === buildId))
  );
}

/** What is still open about one deployment, apart from hold times and its work. */
export function deploymentChecks(deployment: DeploymentSnapshot, now: number): OpenCheck[] {
  const { view, facts, own } = deployment;
  const isComing = isTemporalComing(facts, now);
  if (view.blind) {
    return [
      { text: view.blind, hidesCritical: true, transient: facts.loading || (isComing && !facts.temporal?.routing) },
    ];
  }
  const live = view.versions.filter(({ phase }) => !isRetired(phase));
  // Beside a current version, the worst that a pending one can bring is a warning.
  const counted = view.rollout.current ? live.filter(({ phase }) => isServing(phase)) : live;
  const isCondemned = (buildId: string): boolean =>
    view.findings.some((finding) => finding.rule === 'VersionNotRegistered' && finding.buildId === buildId);
  const texts = counted.flatMap((version) =>
    isCondemned(version.buildId) ? [] : (unproven(deployment, version) ?? []),
  );
  if (texts.length === 0 && (view.health === 'unknown' || live.length === 0)) texts.push(withoutFullStop(view.verdict));
  return [
    ...texts.map((text) => ({ text, hidesCritical: true, transient: isComing })),
    ...(own && awaitsDetail(own)
      ? [{ text: 'Reading its gates and backlogs', hidesCritical: false, transient: true }]
      : []),
    ...(own && awaitsLeftovers(own)
      ? [{ text: 'Looking for work that old builds left behind', hidesCritical: false, transient: true }]
      : []),
  ];
}
