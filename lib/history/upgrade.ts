import { foldCards } from '../findings/cards';
import { type Mark, partsOf, type Sentence } from '../format/sentence';
// Rollcall 0.1.0 stored sentences without the fields that readers now use. This file recovers those fields from its
// wording, as rows are read. No other code reads a sentence.
import { escapeRegExp, shortHash } from '../format/text';
import type { TrackedFinding } from '../scene/tracked-findings';
import type { DeploymentView, Finding, Next, SourceView, Verdict, VersionView } from '../views';
import { buildsOf } from '../views/builds';
import { isRollingOut } from '../views/health';
import type { KeyedEvent } from './event';
import type { ClusterMoment } from './moments';

type Deployment = Omit<DeploymentView, 'versions'>;

/** A name that is also a word is that word in "the worker's log" and in "current build". */
function patternOf(name: string): string {
  if (!/^[a-z]+$/.test(name)) return escapeRegExp(name);
  return `(?<!\\b(?:[Tt]he|[Aa]n?|[Ii]ts|[Nn]o|[Ee]ach|[Ee]very|live|1) )${name}(?!['’]s| build\\b)`;
}

/** A name inside a longer one, as `orders` is in `orders-eu`, does not count. */
export function guessMarks(text: string, names: string[]): Mark[] {
  const choices = names
    .filter((name) => name !== '' && text.includes(name))
    .sort((a, b) => b.length - a.length)
    .map(patternOf);
  if (choices.length === 0) return [];
  const wholeName = new RegExp(`(?<![\\w-]|\\w[./])(?:${choices.join('|')})(?![\\w%-]|[./]\\w)`, 'g');
  return [...text.matchAll(wholeName)].map(({ index, 0: name }) => [index, index + name.length]);
}

function variantOf(summary: Sentence, queue: string): string {
  const rest = partsOf(summary).filter(({ text, isName }) => !isName || text !== queue);
  return shortHash(rest.map(({ text }) => text).join(''));
}

export function upgradeFinding(finding: Finding): Finding {
  if (finding.summaryMarks) return finding;
  const { summary, impact, names, taskQueue, title } = finding;
  const marked = <Part extends Sentence>(part: Part): Part => ({ ...part, marks: guessMarks(part.text, names) });
  const summaryMarks = guessMarks(summary, names);
  return {
    ...finding,
    summaryMarks,
    impactMarks: guessMarks(impact, names),
    evidence: finding.evidence.map(marked),
    nextSteps: finding.nextSteps.map(marked),
    ...(taskQueue && { variant: variantOf({ text: summary, marks: summaryMarks }, taskQueue) }),
    ...(title === 'Partial fleet' && { narrowedTo: /^Only namespace (\S+)/.exec(summary)?.[1] }),
  };
}

export function upgradeTrackedFinding(tracked: TrackedFinding): TrackedFinding {
  const { finding, worst } = tracked;
  if (!finding || finding.summaryMarks) return tracked;
  return {
    ...tracked,
    finding: upgradeFinding(finding),
    worst: worst && { ...worst, summaryMarks: guessMarks(worst.summary, finding.names) },
  };
}

/** Of a deployment, or of one of its versions, which are stored apart and may be older. */
function upgradeVerdict<Judged extends Verdict>(
  judged: Judged,
  { findings, blind }: Deployment,
  builds: string[],
): Judged {
  if (judged.verdictMarks) return judged;
  const { verdict } = judged;
  const names = [...builds, ...findings.flatMap((finding) => finding.names)];
  const own = findings.filter(({ buildId }) => !('buildId' in judged) || buildId === judged.buildId);
  const told = foldCards(own).find(({ lead }) => verdict.includes(lead.summary))?.lead.id;
  const verdictBasis = told ?? (blind && verdict.includes(blind) ? 'blind' : null);
  return { ...judged, verdictMarks: guessMarks(verdict, names), verdictBasis };
}

export function upgradeVersion(version: VersionView, deployment: Deployment, builds: string[]): VersionView {
  const { work = null, comparison = null } = version;
  return { ...upgradeVerdict(version, deployment, builds), work, comparison };
}

function upgradeNext(next: Next, target: string | null, builds: string[]): Next {
  const subjects: Record<string, string> = {
    It: `Build ${target}`,
    its: `build ${target}’s`,
    'The rollout': `The rollout of ${target}`,
  };
  const text = next.sentence.replace(/^It\b|\bits\b|^The rollout/, (words) => subjects[words] ?? words);
  return {
    ...next,
    sentenceMarks: guessMarks(next.sentence, builds),
    ofTarget: target ? { text, marks: guessMarks(text, builds) } : null,
  };
}

export function upgradeDeployment<Stored extends Deployment>(stored: Stored, builds: string[]): Stored {
  const { rollout, findings, ladder, comparison = null } = stored;
  if (stored.verdictMarks) return { ...stored, comparison };
  const target = isRollingOut(rollout) ? rollout.target : null;
  return {
    ...upgradeVerdict(stored, stored, builds),
    rollout: { ...rollout, next: rollout.next && upgradeNext(rollout.next, target, builds) },
    comparison,
    findings: findings.map(upgradeFinding),
    ladder: ladder.map((step) => ({ ...step, labelMarks: guessMarks(step.label, builds) })),
  };
}

export function upgradeView(view: DeploymentView): DeploymentView {
  const builds = buildsOf(view);
  const versions = view.versions.map((version) => upgradeVersion(version, view, builds));
  return { ...upgradeDeployment(view, builds), versions };
}

function upgradeSource(source: SourceView): SourceView {
  const match = /^(?:temporal)?workerdeployments\.temporal\.io(?: in (\S+))?$/.exec(source.name);
  return match && !source.listing ? { ...source, listing: { namespace: match[1] ?? null } } : source;
}

export function upgradeCluster<Moment extends ClusterMoment>(moment: Moment): Moment {
  return { ...moment, sources: moment.sources.map(upgradeSource), findings: moment.findings.map(upgradeFinding) };
}

function withReason<Stored extends KeyedEvent>(row: Stored): Stored {
  const { kind, reason, summary } = row.event;
  if (kind !== 'not-watching' || reason !== undefined) return row;
  return { ...row, event: { ...row.event, reason: summary.slice(summary.indexOf(': ') + 2) } };
}

/** Those of one deployment, which between them name all its builds. */
export function upgradeEvents<Stored extends KeyedEvent>(stored: Stored[]): Stored[] {
  const builds = [...new Set(stored.flatMap(({ event }) => event.buildId ?? []))];
  return stored.map(withReason).map((row) => {
    const { kind, buildId, summary, summaryMarks, rule } = row.event;
    if (summaryMarks) return row;
    // A gate's key is its kind, build, workflow and run.
    const workflowId = row.key.slice(`${kind}/${buildId}/`.length, row.key.lastIndexOf('/'));
    const event = {
      ...row.event,
      summaryMarks: guessMarks(summary, rule ? [rule, ...builds] : builds),
      ...(kind.startsWith('gate-') && { workflowId }),
    };
    return { ...row, event };
  });
}
