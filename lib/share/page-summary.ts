import { type Card, foldCards, ownersOf } from '../findings/cards';
import { crashQuoteOf } from '../findings/crash-quote';
import { stepsOf } from '../findings/steps';
import { describeComparison, isCompared } from '../fleet/comparison';
import { failuresOf } from '../fleet/failures';
import { filterQuery, provesAbsence } from '../fleet/filter';
import type { FleetView } from '../fleet/view';
import { toSentence } from '../format/sentence';
import { clip, list, plural, shorten, withoutFullStop } from '../format/text';
import { pageUrl } from '../links/urls';
import { refKey } from '../observation/ref';
import type { DeploymentView, Fact, Finding, NextStep, PageSummary, VersionView } from '../views';
import { isRetired } from '../views/health';
import { utcText } from './instant';

type Telling = string | Omit<Fact, 'term'>;

export function factsOf(texts: Record<string, Telling | null | undefined>): Fact[] {
  return Object.entries(texts).flatMap(([term, text]) => (text ? [{ term, ...toSentence(text) }] : []));
}

function problems(findings: Finding[]): Card[] {
  return foldCards(findings.filter(({ severity }) => severity !== 'info'));
}

function leftOnPage({ text }: NextStep): string {
  return `${withoutFullStop(text)} (see the link below)`;
}

export function withoutAction({ step, ...fact }: Fact): Fact {
  return step ? { ...fact, text: leftOnPage(step) } : fact;
}

/** A command that was cut or respaced would do something else, so one that does not fit on a line stays on the page. */
function nextStepOf(card: Card): Telling | undefined {
  const [step] = stepsOf(card);
  const action = step?.command ?? step?.url;
  if (!step || !action) return step?.text;
  const whole = `${withoutFullStop(step.text)}: ${action}`;
  return clip(whole) === whole ? { text: whole, marks: [], step } : leftOnPage(step);
}

/** "Gate failed (shop/orders v2)". */
function nameOf({ lead, causes }: Card): string {
  const { cluster, namespace, name, buildId, taskQueue, stale } = lead;
  const subject = [name ? `${namespace}/${name}` : `${cluster} platform`, buildId ?? taskQueue, stale && 'last known'];
  return `${(causes[0] ?? lead).title} (${subject.filter(Boolean).join(', ')})`;
}

function listNames(cards: Card[]): string {
  return list(
    shorten(cards, 6).map((card) => (typeof card === 'string' ? card : nameOf(card))),
    6,
  );
}

/** Tells the first problem in full, and names the others. */
export function explain([card, ...others]: Card[]): Record<string, Telling | undefined> {
  if (!card) return {};
  const { lead, causes, related } = card;
  const quote = crashQuoteOf(card);
  const alike = [lead, ...related.filter(({ rule, name }) => rule === lead.rule && name === lead.name)];
  return {
    Owner: list(ownersOf(card)),
    Queue: list([...new Set(alike.flatMap(({ taskQueue }) => taskQueue ?? []))]),
    Since: `${utcText(lead.since)}${lead.returnedAt ? `, and back since ${utcText(lead.returnedAt)}` : ''}`,
    Impact: lead.impact,
    Cause: [
      ...causes.map(({ title, summary }) => `${title}. ${summary}`),
      ...(quote ? [`Last words: “${quote}”`] : []),
      ...failuresOf(card).map(({ text }) => text),
    ].join('; '),
    Next: nextStepOf(card),
    Also: others.length > 0 ? `${plural(others.length, 'other problem')}: ${listNames(others)}` : undefined,
  };
}

/** Its own, and while it is not retired those of the whole deployment. */
export function findingsOf(deployment: DeploymentView, { buildId, phase }: VersionView): Finding[] {
  return deployment.findings.filter((finding) => (finding.buildId ? finding.buildId === buildId : !isRetired(phase)));
}

export function summariseDeploymentPage(deployment: DeploymentView, buildId?: string): PageSummary {
  const own = deployment.versions.find((version) => version.buildId === buildId);
  // A version's verdict rests on its own findings, so one of the whole deployment must not explain it.
  const cards = problems(deployment.findings.filter((finding) => !own || finding.buildId === buildId));
  const concerned = cards[0]?.lead.buildId ?? deployment.rollout.target ?? deployment.rollout.current;
  const version = own ?? deployment.versions.find((each) => each.buildId === concerned);
  const { Queue, Owner: _, ...explanation } = explain(cards);
  const { comparison, blind } = deployment;
  return {
    name: `${own ? `${own.buildId} · ` : ''}${deployment.namespace}/${deployment.name}`,
    path: pageUrl.subject(deployment, own?.buildId),
    health: (own ?? deployment).health,
    verdict: (own ?? deployment).verdict,
    facts: factsOf({
      Owner: deployment.owner,
      Cluster: deployment.cluster,
      Version: version && `${version.buildId} (${version.phase})`,
      Queue: Queue || list([...new Set(version?.taskQueues.map(({ name }) => name))]),
      ...explanation,
      Comparison: comparison && !blind && isCompared(comparison, own?.buildId) ? describeComparison(comparison) : null,
    }),
  };
}

export function summariseFleetPage(view: FleetView): PageSummary {
  const cards = view.cards.filter(({ lead }) => lead.severity !== 'info');
  const lead = cards[0]?.lead;
  const { namespace, name } = lead ?? {};
  const nothing = provesAbsence(view.listing)
    ? 'There is no WorkerDeployment'
    : 'Rollcall cannot list WorkerDeployments';
  return {
    name: view.name,
    path: pageUrl.fleet(filterQuery(view.filter)),
    health: view.health,
    verdict: `${view.headline ?? nothing}.`,
    facts: factsOf({
      Worst: lead && `${lead.stale ? 'Last known: ' : ''}${lead.summary}`,
      Deployment: lead && namespace && name && refKey({ cluster: lead.cluster, namespace, name }),
      Version: lead?.buildId,
      ...explain(cards),
    }),
  };
}
