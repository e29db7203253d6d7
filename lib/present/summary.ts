import { compareText } from '../format/text';
import { type DeploymentRef, refKey } from '../observation/ref';
import type { DeploymentSummary, DeploymentView, Finding, Health } from '../views';
import { buildsOf } from '../views/builds';
import { troubledRuns } from '../views/failing-work';
import { compareHealth, isRetired, isServing } from '../views/health';

/** A row is sent to every viewer of the fleet at each change, and few unfold a crash's lines. */
function withoutLines(finding: Finding): Finding {
  if (!finding.crash?.output) return finding;
  const { pod, at, lineCount } = finding.crash.output;
  return { ...finding, crash: { ...finding.crash, output: { pod, at, lineCount } } };
}

/** Rounded, so that a row does not change with every reading, but never to 0. */
function failingPercentage({ blind, versions }: DeploymentView): number | null {
  const serving = versions.filter(({ phase }) => isServing(phase));
  let [all, failing] = [0, 0];
  for (const { phase, work } of serving) {
    const counts = work?.workflows;
    // Only the newest of many draining versions are counted.
    if (!counts && phase === 'draining') continue;
    if (!counts || counts.stuck === null || counts.retrying === null) return null;
    all += counts.total;
    failing += troubledRuns(counts);
  }
  // Work that nobody takes cannot fail, so a zero would be false comfort.
  const isUnserved = serving.some(({ taskQueues }) => taskQueues.some(({ health }) => health === 'critical'));
  if (blind || all === 0 || (failing === 0 && isUnserved)) return null;
  const percentage = (100 * failing) / all;
  return percentage < 1 ? Number(percentage.toPrecision(1)) : Math.round(percentage);
}

/** A deployment's row on the fleet page. */
export function summarise(view: DeploymentView): DeploymentSummary {
  const { cluster, namespace, name, health, verdict, blind, deletedAt, rollout, comparison, findings, versions } = view;
  const serves = versions.some(({ phase }) => phase === 'current');
  const badges = versions
    .filter(({ phase }) => !isRetired(phase))
    .flatMap(({ phase, taskQueues }) =>
      taskQueues.filter((queue) => !(serves && phase === 'pending' && queue.health === 'unknown')),
    )
    .sort((a, b) => compareHealth(b.health, a.health));
  const worstByName = new Map(
    badges.map((queue) => [queue.name, { name: queue.name, state: queue.state, health: queue.health }]),
  );
  return {
    cluster,
    namespace,
    name,
    owner: view.owner,
    health,
    verdict,
    blind,
    ...(view.deletingAt && { deletingAt: view.deletingAt }),
    deletedAt,
    rollout,
    comparison,
    findings: findings.map(withoutLines),
    queues: [...worstByName.values()].sort((a, b) => compareHealth(a.health, b.health) || compareText(a.name, b.name)),
    failingPercentage: failingPercentage(view),
    builds: buildsOf(view),
    pods: versions.flatMap(({ pods }) => pods.map((pod) => pod.name)),
  };
}

export function worstFirst(a: DeploymentRef & { health: Health }, b: DeploymentRef & { health: Health }): number {
  return compareHealth(a.health, b.health) || compareText(refKey(a), refKey(b));
}

export function affects(finding: Finding, { cluster, namespace, name }: DeploymentRef): boolean {
  return finding.cluster === cluster && (finding.affects?.includes(`${namespace}/${name}`) ?? true);
}
