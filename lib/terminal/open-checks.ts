import { SECOND } from '../format/time';
import { deploymentRules } from '../rules';
import { isHolding } from '../scene/tracked-findings';
import { isLoading } from '../scene/visibility';
import type { Finding, SourceView, StatusView } from '../views';
import { isRetired, isServing } from '../views/health';
import { unproven } from './proof';
import type { Look } from './snapshot';

/** Something that keeps a verdict from being final. */
export interface Doubt {
  text: string;
  /** It could hide a critical finding, so "fine" cannot be said. */
  grave: boolean;
  /** Waiting can lift it. */
  passing: boolean;
}

/** A source gets this long to recover from a first failure, such as a connection that was reset. */
const RETRY_MS = 3 * SECOND;

export function mayRecover(problem: { kind: string; sinceAt: number }, now: number): boolean {
  return problem.kind === 'rate-limited' || now - problem.sinceAt < RETRY_MS;
}

function isRetrying({ problem }: SourceView, now: number): boolean {
  return problem !== null && mayRecover({ kind: problem.kind, sinceAt: Date.parse(problem.since) }, now);
}

/** Why the list of WorkerDeployments is not known to be whole. */
export function listingDoubt({ listing, sources }: StatusView, now: number): Doubt | null {
  if (listing === 'synced') return null;
  if (listing === 'loading') return { text: 'Waiting for Kubernetes', grave: true, passing: true };
  if (listing === 'absent') {
    return { text: 'The cluster has no WorkerDeployment kind. Check --context', grave: true, passing: false };
  }
  const watches = sources.filter(({ system }) => system === 'kubernetes');
  const failed = watches.find(({ problem, optional }) => problem && !optional);
  return {
    text: `Cannot list WorkerDeployments${failed ? ` in ${failed.cluster}: ${failed.problem?.detail}` : ''}`,
    grave: true,
    // One cluster's failure hides that another has yet to answer.
    passing: watches.some((watch) => !watch.optional && (watch.state === 'loading' || isRetrying(watch, now))),
  };
}

export function holdDoubt({ rule, severity }: Pick<Finding, 'rule' | 'severity'>): Doubt {
  return {
    text: `${rule} is suspected, and has yet to last for the hold time`,
    grave: severity === 'critical',
    passing: true,
  };
}

/** Notes are not worth the wait: they change neither health nor the exit code. */
export function holdDoubts({ memory }: Look): Doubt[] {
  const holding = new Set(memory.findings.filter(isHolding).map(({ rule }) => rule));
  return deploymentRules
    .filter(({ id, severity }) => holding.has(id) && severity !== 'info')
    .map(({ id, severity }) => holdDoubt({ rule: id, severity }));
}

function awaitsDetail({ plan, observation: { temporal } }: Look): boolean {
  if (!plan || !temporal || temporal.problem) return false;
  const gates = plan.gates.filter(({ pace }) => pace !== 'rare');
  return (
    gates.some(({ workflowId }) => !temporal.gates.some((gate) => gate.workflowId === workflowId)) ||
    plan.backlogs.some((buildId) => !temporal.backlogs.some((backlog) => backlog.buildId === buildId))
  );
}

/** What is still open about one deployment, apart from hold times. */
export function deploymentDoubts(look: Look, now: number): Doubt[] {
  const { view, observation } = look;
  const { temporal } = observation;
  const isTemporalComing = temporal !== null && (temporal.problem === null || mayRecover(temporal.problem, now));
  if (view.blind) {
    return [
      { text: view.blind, grave: true, passing: isLoading(observation) || (isTemporalComing && !temporal.routing) },
    ];
  }
  const live = view.versions.filter(({ phase }) => !isRetired(phase));
  // Beside a current version, the worst that a pending one can bring is a warning.
  const counted = view.rollout.current ? live.filter(({ phase }) => isServing(phase)) : live;
  const isCondemned = (buildId: string): boolean =>
    view.findings.some((finding) => finding.rule === 'VersionNotRegistered' && finding.buildId === buildId);
  const texts = counted.flatMap((version) => (isCondemned(version.buildId) ? [] : (unproven(look, version) ?? [])));
  if (texts.length === 0 && (view.health === 'unknown' || live.length === 0))
    texts.push(view.verdict.replace(/\.$/, ''));
  return [
    ...texts.map((text) => ({ text, grave: true, passing: isTemporalComing })),
    ...(awaitsDetail(look) ? [{ text: 'Reading its gates and backlogs', grave: false, passing: true }] : []),
  ];
}
