import type { Scope } from '../api/scope';
import { named, type Sentence, say, withFullStop } from '../format/sentence';
import type { DeploymentSummary, DeploymentView, Finding, Fleet, Timeline } from '../views';
import { isRollingOut } from '../views/health';
import { hiddenIn, maskFinding, maskSummary, maskVersion } from './mask';
import { perScope } from './per-scope';
import { restrictPlatformFinding } from './platform-findings';
import { HISTORY_PROBLEM } from './status';

/** Of a deployment that the viewer may see. */
export function restrictFinding(finding: Finding, scope: Scope): Finding {
  return scope.seesAllOf(finding.cluster) ? finding : maskFinding(finding, hiddenIn(finding.cluster, scope));
}

function restrictFindings(findings: Finding[], scope: Scope): Finding[] {
  return findings.flatMap((finding) =>
    finding.namespace === undefined ? restrictPlatformFinding(finding, scope) : restrictFinding(finding, scope),
  );
}

/** Null when the verdict can stay. `shown` are the findings as the viewer gets them. */
function retoldVerdict(judged: DeploymentSummary | DeploymentView, shown: Finding[]): Sentence | null {
  const { health, blind, verdict, rollout, findings } = judged;
  const quoted = findings.filter(({ summary }) => verdict.includes(summary));
  for (const { id, summary } of quoted) {
    const told = shown.find((each) => each.id === id);
    if (!told || told.summary === summary) continue;
    return say`${told.stale ? 'Last known: ' : ''}${withFullStop({ text: told.summary, marks: told.summaryMarks })}`;
  }
  // With no finding to tell of, whatever the health, a verdict says who has taken a queue, and does not mark the name.
  // Such a name holds a slash, so a verdict with one gives way to a shorter one.
  const tellsOfQueues = quoted.length === 0 && !blind && health !== 'unknown' && !isRollingOut(rollout);
  return tellsOfQueues && verdict.includes('/') ? say`${named(rollout.current ?? 'Its build')} is current.` : null;
}

/** With nothing to hide it is the same object, on which others remember their work. */
export function restrictSummary(summary: DeploymentSummary, scope: Scope): DeploymentSummary {
  if (scope.seesAllOf(summary.cluster)) return summary;
  const findings = restrictFindings(summary.findings, scope);
  const verdict = retoldVerdict(summary, findings)?.text ?? summary.verdict;
  const isSame = verdict === summary.verdict && summary.findings.every((each, place) => each === findings[place]);
  return isSame ? summary : perScope(summary, scope, () => ({ ...summary, findings, verdict }));
}

export function restrictFleet({ deployments }: Fleet, scope: Scope): Fleet {
  const seen = deployments.filter(({ cluster, namespace }) => scope.sees(cluster, namespace));
  return { deployments: seen.map((summary) => restrictSummary(summary, scope)) };
}

export function restrictDeployment(view: DeploymentView, scope: Scope): DeploymentView {
  if (scope.seesAllOf(view.cluster)) return view;
  const isHidden = hiddenIn(view.cluster, scope);
  const findings = restrictFindings(view.findings, scope);
  const retold = retoldVerdict(view, findings);
  return {
    ...view,
    ...(retold && { verdict: retold.text, verdictMarks: retold.marks }),
    findings,
    versions: view.versions.map((version) => maskVersion(version, isHidden)),
  };
}

export function restrictTimeline(timeline: Timeline, cluster: string, scope: Scope): Timeline {
  const isHidden = hiddenIn(cluster, scope);
  const { events } = timeline;
  return {
    ...timeline,
    events: scope.seesAllOf(cluster) ? events : events.map((event) => maskSummary(event, isHidden)),
    ...(timeline.incomplete && { incomplete: HISTORY_PROBLEM }),
  };
}
