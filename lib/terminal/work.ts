import { list, plural, withoutFullStop } from '../format/text';
import { SECOND } from '../format/time';
import type { Comparison, FailureKind, VersionView, Work } from '../views';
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
/** A stuck run shows about 25 s after its start, which three default poll intervals outlast. */
const LOOKING_INTERVALS = 3;

function whyUnread({ unmeasured }: Work): string {
  return withoutFullStop(unmeasured.join(' ')) || 'Temporal gave no figures';
}

/** What `check` has yet to learn of a deployment's work. */
export function workChecks({ view, facts }: DeploymentSnapshot, isLargeFleet: boolean, now: number): OpenCheck[] {
  if (view.blind) return [];
  return view.versions
    .filter(({ phase }) => isServing(phase))
    .flatMap(({ buildId, work }): OpenCheck[] => {
      if (work?.workflows || (!work && isLargeFleet && facts.workAtRest)) return [];
      return [
        work
          ? { text: `Cannot read the work of ${buildId}. ${whyUnread(work)}`, hidesCritical: false, transient: false }
          : { text: `Reading the work of ${buildId}`, hidesCritical: true, transient: isTemporalComing(facts, now) },
      ];
    });
}

/** Only the open one: a version keeps its last comparison, which says nothing of a later return. */
function comparisonOf({ view: { comparison } }: DeploymentSnapshot, buildId: string): Comparison | null {
  return comparison?.buildId === buildId ? comparison : null;
}

/** Why the build's work fails its rollout; null when it does not. */
export function workFailure(deployment: DeploymentSnapshot, buildId: string): string | null {
  const { view, facts } = deployment;
  const comparison = comparisonOf(deployment, buildId);
  const counts = (kind: FailureKind): boolean => !facts.ignoredRules.includes(ruleOf[kind]);
  if (comparison?.verdict === 'worse' && comparison.worseAt.some(counts)) return withoutFullStop(comparison.summary);
  const critical = view.findings.find(
    ({ rule, severity, stale, ...about }) =>
      about.buildId === buildId && severity === 'critical' && !stale && Object.values(ruleOf).includes(rule),
  );
  return critical?.summary ?? null;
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
  promotedAt: number,
  now: number,
): string | null {
  const { view, facts } = deployment;
  if (!work || (work.readAt !== null && Date.parse(work.readAt) < promotedAt)) return 'Reading its work';
  if (now >= promotedAt + LOOKING_INTERVALS * facts.pollIntervalSeconds * SECOND) return null;
  const comparison = comparisonOf(deployment, buildId);
  const old = view.versions.find((version) => version.buildId === comparison?.against);
  if (comparison?.verdict === 'too-early' && (hasTraffic(work) || hasTraffic(old?.work ?? null))) {
    return `Watching its first work, to compare it with ${comparison.against}`;
  }
  const isJudged = comparison?.verdict === 'alike' || comparison?.verdict === 'worse';
  return !isJudged && hasFailures(work) ? 'Watching its failures, which are too few to judge' : null;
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
  const isTold =
    comparison?.verdict === 'worse' || (work?.workflows && (hasTraffic(work) || work.activities?.processed));
  if (comparison && isTold) sentences.push(withoutFullStop(comparison.summary));
  if (comparison?.verdict === 'worse') sentences.push('--ignore-rule lets that pass');
  return sentences.join('. ');
}
