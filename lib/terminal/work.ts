import { list, plural, withoutFullStop } from '../format/text';
import { MINUTE, SECOND } from '../format/time';
import type { Comparison, Facts, FailureKind, Finding, VersionView, Work } from '../views';
import { isServing } from '../views/health';
import { isTemporalComing, type OpenCheck } from './open-checks';
import type { DeploymentSnapshot } from './snapshot';

const ruleOf: Record<FailureKind, string> = {
  workflowTasks: 'WorkflowTasksFailing',
  workflows: 'WorkflowsFailing',
  activities: 'ActivitiesFailing',
};

/** In a larger fleet, reading the work of every deployment at rest would take `check` minutes. */
export const SMALL_FLEET = 20;
/** How long after a promotion `wait` may look on. A stuck run shows after about 25 s, and heartbeats come each minute. */
const lookingMs = { stalls: 45 * SECOND, heartbeats: 2 * MINUTE };
const passingProblems: Facts['workProblem'][] = [null, 'refused', 'dns', 'timeout', 'rate-limited'];

function whyUnread({ unmeasured }: Work): string {
  return withoutFullStop(unmeasured.join(' ')) || 'Temporal gave no figures';
}

/** No workflows of the deployment are counted, for a reason that a later reading may not meet. */
function isLate({ view, facts }: DeploymentSnapshot): boolean {
  return passingProblems.includes(facts.workProblem) && view.versions.every(({ work }) => !work?.workflows);
}

/** What `check` has yet to learn of a deployment's work. */
export function workChecks(deployment: DeploymentSnapshot, isLargeFleet: boolean, now: number): OpenCheck[] {
  const { view, facts } = deployment;
  if (view.blind) return [];
  const open = { hidesCritical: true, transient: isTemporalComing(facts, now) };
  return view.versions
    .filter(({ phase }) => isServing(phase))
    .flatMap(({ buildId, work }): OpenCheck[] => {
      if (!work) return isLargeFleet && facts.workAtRest ? [] : [{ text: `Reading the work of ${buildId}`, ...open }];
      if (work.workflows && work.workflows.stuck !== null) return [];
      const text = `Cannot read ${work.workflows ? 'all ' : ''}the work of ${buildId}. ${whyUnread(work)}`;
      return [isLate(deployment) ? { text, ...open } : { text, hidesCritical: false, transient: false }];
    });
}

/** Only the open one: a version keeps its last comparison, which says nothing of a later return. */
function comparisonOf({ view: { comparison } }: DeploymentSnapshot, buildId: string): Comparison | null {
  return comparison?.buildId === buildId ? comparison : null;
}

function criticalWork({ view }: DeploymentSnapshot, buildId: string): Finding[] {
  return view.findings.filter(
    (each) => each.buildId === buildId && each.severity === 'critical' && Object.values(ruleOf).includes(each.rule),
  );
}

/** Why the build's work fails its rollout; null when it does not. */
export function workFailure(deployment: DeploymentSnapshot, buildId: string): string | null {
  const { facts } = deployment;
  const comparison = comparisonOf(deployment, buildId);
  const counts = (kind: FailureKind): boolean => !facts.ignoredRules.includes(ruleOf[kind]);
  if (comparison?.verdict === 'worse' && comparison.worseAt.some(counts)) return withoutFullStop(comparison.summary);
  return criticalWork(deployment, buildId).find(({ stale }) => !stale)?.summary ?? null;
}

function hasTraffic(work: Work | null): boolean {
  const { total = 0, stuck = 0, failed = 0 } = work?.workflows ?? {};
  return total > 0 || Boolean(stuck) || failed > 0;
}

function hasFailures({ workflows, workflowTasks, activities }: Work): boolean {
  const counts = [workflows?.failed, workflows?.stuck, workflows?.retrying, workflowTasks?.failed, activities?.failed];
  return counts.some(Boolean);
}

/** Why `wait` must go on looking at the work of a promoted build; null when it has seen enough. */
export function workAwaited(
  deployment: DeploymentSnapshot,
  { buildId, work }: VersionView,
  { promotedAt, readFromAt }: { promotedAt: number; readFromAt: number },
  now: number,
): string | null {
  if (!work) return 'Reading its work';
  if (isLate(deployment)) return `Its work has yet to be read. ${whyUnread(work)}`;
  if (criticalWork(deployment, buildId).length > 0) return 'Its work was failing when it could last be read';
  // The look ends by the readings and not by the clock, since a busy namespace is read seldom.
  const readAt = work.readAt ? Date.parse(work.readAt) : now;
  if (readAt < readFromAt) return 'Reading its work';
  const comparison = comparisonOf(deployment, buildId);
  if (comparison?.verdict === 'alike' || comparison?.verdict === 'worse') return null;
  const old = deployment.view.versions.find((version) => version.buildId === comparison?.against)?.work ?? null;
  const hasWorkflows = hasTraffic(work) || hasTraffic(old);
  const needsHeartbeats = Boolean(old?.activities?.processed) && (!hasWorkflows || Boolean(work.workflows?.retrying));
  if (readAt >= promotedAt + (needsHeartbeats ? lookingMs.heartbeats : lookingMs.stalls)) return null;
  if (comparison && (hasWorkflows || needsHeartbeats)) {
    return `Watching its first work, to compare it with ${comparison.against}`;
  }
  return hasFailures(work) ? 'Watching its failures, which are too few to judge' : null;
}

function countsOf(work: Work): string {
  if (!work.workflows) return `Its work could not be read. ${whyUnread(work)}`;
  const { total, completed, failed, stuck, retrying } = work.workflows;
  const attempts = work.activities?.processed ?? 0;
  if (!hasTraffic(work)) {
    const activities = `${plural(attempts, 'activity attempt')}, of which ${work.activities?.failed} failed`;
    return attempts > 0 ? `No workflow of it was seen, but ${activities}` : 'No workflow of it was seen';
  }
  const parts = [`${completed} completed`, `${failed} failed`];
  if (stuck) parts.push(`${stuck} stuck`);
  if (retrying) parts.push(`${retrying} retrying an activity`);
  return `${plural(total, 'workflow')} seen: ${list(parts)}`;
}

/** How much work a verdict of done rests on, so that nobody takes none for proof. */
export function workSeen(deployment: DeploymentSnapshot, { buildId, work }: VersionView): string {
  const comparison = comparisonOf(deployment, buildId);
  const sentences = work ? [countsOf(work)] : [];
  if (work?.workflows?.stuck === null) sentences.push(whyUnread(work));
  const isTold =
    comparison?.verdict === 'worse' || (work?.workflows && (hasTraffic(work) || work.activities?.processed));
  if (comparison && isTold) sentences.push(withoutFullStop(comparison.summary));
  if (comparison?.verdict === 'worse') sentences.push('--ignore-rule lets that pass');
  return sentences.join('. ');
}
