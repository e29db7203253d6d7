import type { Scope } from '../api/scope';
import { named, type Sentence, say } from '../format/sentence';
import type { DeploymentSummary, DeploymentView, Finding, Timeline } from '../views';
import { isRollingOut } from '../views/health';
import { restrictPlatformFinding } from './platform-findings';
import { hiddenIn, maskFinding, maskSummary, maskVerdict, maskVersion } from './shared-queues';
import { HISTORY_PROBLEM } from './status';

function restrictFindings(findings: Finding[], scope: Scope): Finding[] {
  return findings.flatMap((finding) =>
    finding.namespace === undefined
      ? restrictPlatformFinding(finding, scope)
      : maskFinding(finding, hiddenIn(finding.cluster, scope)),
  );
}

/**
 * With no finding to tell of, a verdict says who has taken a queue, and does not mark the name. Such a name holds a
 * slash, so a calm verdict with one gives way to a shorter one.
 */
function calmVerdict({ health, verdict, rollout }: DeploymentSummary | DeploymentView): Sentence | null {
  const isCalm = (health === 'healthy' || health === 'idle') && !isRollingOut(rollout);
  return isCalm && verdict.includes('/') ? say`${named(rollout.current ?? 'Its build')} is current.` : null;
}

/** Of a deployment that the viewer may see, like the two below. */
export function restrictSummary(summary: DeploymentSummary, scope: Scope): DeploymentSummary {
  if (scope.seesAllOf(summary.cluster)) return summary;
  const findings = restrictFindings(summary.findings, scope);
  // It has no marks, and quotes the summary of a finding.
  const verdict = summary.findings.reduce(
    (text, { id, summary: told }) => text.replace(told, () => findings.find((each) => each.id === id)?.summary ?? ''),
    summary.verdict,
  );
  return { ...summary, findings, verdict: calmVerdict(summary)?.text ?? verdict };
}

export function restrictDeployment(view: DeploymentView, scope: Scope): DeploymentView {
  if (scope.seesAllOf(view.cluster)) return view;
  const isHidden = hiddenIn(view.cluster, scope);
  const calm = calmVerdict(view);
  return {
    ...maskVerdict(view, isHidden),
    ...(calm && { verdict: calm.text, verdictMarks: calm.marks }),
    findings: restrictFindings(view.findings, scope),
    versions: view.versions.map((version) => maskVersion(version, isHidden)),
  };
}

export function restrictTimeline(timeline: Timeline, cluster: string, scope: Scope): Timeline {
  const isHidden = hiddenIn(cluster, scope);
  return {
    ...timeline,
    events: timeline.events.map((event) => maskSummary(event, isHidden)),
    ...(timeline.incomplete && { incomplete: HISTORY_PROBLEM }),
  };
}
