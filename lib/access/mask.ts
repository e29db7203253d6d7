import type { Scope } from '../api/scope';
import { concat, named, namesIn, type Phrase, partsOf, type Sentence } from '../format/sentence';
import { taskQueueRoutedElsewhere } from '../rules/routed-elsewhere';
import type { Finding, VersionView } from '../views';

// A deployment's own view can name another team in two findings: that of a queue which both poll, and in older history
// that of a deployment which no controller watches.

const RULE = taskQueueRoutedElsewhere.id;
/** Older releases listed the namespaces that the controller does watch, and did not mark them. */
const UNRECONCILED = { rule: 'NotReconciled', summary: 'It has no status' };
const ANOTHER = 'another deployment';
const ROUTED = `routed to ${ANOTHER}`;

/** Whether a marked name is that of a deployment which the viewer may not see. */
export type IsHidden = (name: string) => boolean;

/** The controller names a deployment `namespace/name` in Temporal. */
export function hiddenIn(cluster: string, scope: Scope): IsHidden {
  return (name) => name.includes('/') && !scope.seesObject(cluster, name);
}

/** Its last three names are the queue, whose name may hold a slash too, the deployment that took it, and the build. */
function masked(sentence: Sentence, isHidden: IsHidden): Sentence {
  const queue = namesIn(sentence).at(-3);
  const shown = (name: string): Phrase => (name !== queue && isHidden(name) ? ANOTHER : named(name));
  return concat(partsOf(sentence).map(({ text, isName }) => (isName ? shown(text) : text)));
}

/** For whatever retells a finding of `rule`, such as an event. */
export function maskSummary<Told extends Pick<Finding, 'summary' | 'summaryMarks'> & { rule?: string | null }>(
  told: Told,
  isHidden: IsHidden,
): Told {
  if (told.rule === UNRECONCILED.rule) return { ...told, summary: UNRECONCILED.summary, summaryMarks: [] };
  if (told.rule !== RULE) return told;
  const { text, marks } = masked({ text: told.summary, marks: told.summaryMarks }, isHidden);
  return { ...told, summary: text, summaryMarks: marks };
}

export function maskFinding(finding: Finding, isHidden: IsHidden): Finding {
  if (finding.rule === UNRECONCILED.rule && !finding.namespaces)
    return { ...maskSummary(finding, isHidden), names: [] };
  if (finding.rule !== RULE) return finding;
  // One that was rebuilt from its event has no `names`.
  const names = [...finding.names, ...namesIn({ text: finding.summary, marks: finding.summaryMarks })];
  const hidden = names.filter((name) => name !== finding.taskQueue && isHidden(name));
  if (hidden.length === 0) return finding;
  const told = maskSummary(finding, (name) => hidden.includes(name));
  return {
    ...told,
    // It holds the other's builds.
    evidence: [],
    nextSteps: finding.nextSteps.filter(({ command }) => !hidden.some((name) => command?.includes(name))),
    names: namesIn({ text: told.summary, marks: told.summaryMarks }),
  };
}

/** A finding's ID begins with its rule. */
function maskVerdict(judged: VersionView, isHidden: IsHidden): VersionView {
  if (!judged.verdictBasis?.startsWith(RULE)) return judged;
  const { text, marks } = masked({ text: judged.verdict, marks: judged.verdictMarks }, isHidden);
  return { ...judged, verdict: text, verdictMarks: marks };
}

/** A queue's reason has no marks, so it is replaced whoever has the queue, and so is each quotation of it. */
export function maskVersion(version: VersionView, isHidden: IsHidden): VersionView {
  const taken = version.taskQueues.filter(({ state }) => state === 'routed-elsewhere');
  const judged = maskVerdict(version, isHidden);
  if (taken.length === 0) return judged;
  return {
    ...judged,
    verdict: taken.reduce((text, { reason }) => text.replace(reason, ROUTED), judged.verdict),
    taskQueues: version.taskQueues.map((queue) => (taken.includes(queue) ? { ...queue, reason: ROUTED } : queue)),
  };
}
