import { type Card, deploymentsHitBy, findingsIn } from '../findings/cards';
import { capitalise, list, plural, sentence, shortHash } from '../format/text';
import { formatSpan, iso } from '../format/time';
import { atMoment, pageUrl } from '../links/urls';
import { titledSummary } from '../share/incident-summary';
import { inert } from '../share/inert';
import { utcText } from '../share/instant';
import { explain, factsOf, summariseDeploymentPage, withoutAction } from '../share/page-summary';
import type { DeploymentView, Fact, Finding, PageSummary } from '../views';
import { type Audience, subjectOf } from './audience';
import { concealOthers } from './conceal';
import type { Message, Problem } from './outbox';
import { endOf } from './problems';
import type { RolloutNews } from './rollouts';

const MOST_NAMED = 10;
const MOST_OWNERS = 30;

export interface Occasion {
  /** With no closing slash. */
  linkBase: string;
  now: number;
}

type Some<Item> = [Item, ...Item[]];

interface Draft extends Pick<PageSummary, 'path' | 'verdict' | 'facts'> {
  headline: string;
  owners: (string | null)[];
  finding: Finding | null;
}

function unique<Item>(items: Item[]): Item[] {
  return [...new Set(items)];
}

function sole(owners: (string | null)[]): string | null {
  return unique(owners).length === 1 ? (owners[0] ?? null) : null;
}

function toMessage(event: Message['event'], draft: Draft, audience: Audience, { linkBase, now }: Occasion): Message {
  const { headline, path, owners, finding } = draft;
  const url = linkBase + atMoment(path, iso(now));
  const summary = titledSummary(headline, draft, iso(now), url);
  const id = shortHash(`${event} ${finding?.id} ${summary}`);
  // The quoted line is enough, and a log can hold secrets.
  const told = finding?.crash ? { ...finding, crash: { ...finding.crash, output: null } } : finding;
  return concealOthers({ id, event, owner: sole(owners), url, summary, finding: told }, audience);
}

function nameOf({ cluster, namespace, name }: Pick<Finding, 'cluster' | 'namespace' | 'name'>): string {
  return name ? `${namespace}/${name}` : `the platform of ${cluster}`;
}

function pathOf({ cluster, namespace, name, buildId }: Finding): string {
  return namespace && name ? pageUrl.subject({ cluster, namespace, name }, buildId) : pageUrl.platform(cluster);
}

function ownerList(owners: (string | null)[]): string {
  return list(unique(owners.flatMap((owner) => owner ?? [])), MOST_OWNERS);
}

function fleetPath(owners: (string | null)[]): string {
  return pageUrl.fleet({ owner: sole(owners) ?? undefined });
}

/** "Crash loop (48) and Out of memory (2)". */
function tally(words: string[]): string {
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return list([...counts].sort((a, b) => b[1] - a[1]).map(([word, count]) => `${word} (${count})`));
}

/** Made inert for a chat, a command with a host name would hold an unseen character, and fail when it is pasted. */
function withSafeStep(fact: Fact): Fact {
  const action = fact.step?.command ?? fact.step?.url;
  return action && inert(action) !== action ? withoutAction(fact) : fact;
}

function ofOneCard(card: Card, { cluster }: Audience): Omit<Draft, 'headline'> & { name: string } {
  const { lead } = card;
  const findings = findingsIn(card);
  const view = cluster.deployments.get(subjectOf(lead));
  const names = deploymentsHitBy(findings);
  const isShared = !view || names.length > 1;
  const facts = isShared
    ? factsOf({ Cluster: cluster.name, Deployments: list(names, MOST_NAMED), ...explain([card]) })
    : summariseDeploymentPage({ ...view, findings }).facts;
  return {
    name: view && isShared ? plural(names.length, 'deployment') : nameOf(lead),
    path: pathOf(lead),
    verdict: sentence(lead.summary),
    facts: facts.map(withSafeStep),
    owners: findings.map(({ owner }) => owner),
    finding: lead,
  };
}

/** The cards come worst first. */
export function openingMessage(cards: Some<Card>, audience: Audience, occasion: Occasion): Message {
  const [worst] = cards;
  const severity = capitalise(worst.lead.severity);
  const one = ofOneCard(worst, audience);
  if (cards.length === 1)
    return toMessage('opened', { ...one, headline: `${severity}: ${one.name}` }, audience, occasion);
  const findings = cards.flatMap(findingsIn);
  const names = deploymentsHitBy(findings);
  const owners = findings.map(({ owner }) => owner);
  const { Since, Impact, Cause } = explain([worst]);
  const draft = {
    headline: `${severity}: ${cards.length} problems in ${names.length > 0 ? plural(names.length, 'deployment') : audience.cluster.name}`,
    path: fleetPath(owners),
    verdict: `${tally(cards.map(({ lead, causes }) => (causes[0] ?? lead).title))}.`,
    facts: factsOf({
      Owner: ownerList(owners),
      Cluster: audience.cluster.name,
      Deployments: list(names, MOST_NAMED),
      Worst: `${one.name}: ${one.verdict}`,
      Since,
      Impact,
      Cause,
      Next: one.facts.find(({ term }) => term === 'Next'),
    }),
    owners,
    finding: worst.lead,
  };
  return toMessage('opened', draft, audience, occasion);
}

/** The message comes minutes after the end, so its own time does not tell. */
function spanOf(problems: Problem[], now: number): { Ended: string; Lasted: string } {
  const from = problems.reduce((first, { lead }) => Math.min(first, Date.parse(lead.since)), now);
  const to = problems.reduce((last, problem) => Math.max(last, endOf(problem) ?? now), from);
  const [end, span] = [utcText(iso(to)), formatSpan(from, to)];
  return problems.some(({ stale }) => stale)
    ? { Ended: `by ${end}`, Lasted: `at most ${span}; it ended while Rollcall could not check it` }
    : { Ended: end, Lasted: span };
}

/** `lasting` opened in the same message, and has not ended. */
export function endMessage(ended: Some<Problem>, lasting: Problem[], audience: Audience, occasion: Occasion): Message {
  const { cluster, heard, sees } = audience;
  const [{ lead, deployments }] = ended;
  const leads = ended.map((problem) => problem.lead);
  const owners = leads.map(({ owner }) => owner);
  const keys = new Set(ended.flatMap((problem) => Object.keys(problem.keys)));
  const isMilder = heard.some(({ severity, cards }) => severity !== 'info' && cards.some((key) => keys.has(key)));
  const isOne = ended.length === 1;
  const view = isOne && deployments.length === 1 ? cluster.deployments.get(subjectOf(lead)) : undefined;
  const views = ended.flatMap((problem) => problem.deployments.flatMap((key) => cluster.deployments.get(key) ?? []));
  const names = unique([...deploymentsHitBy(leads), ...views.map(nameOf)]);
  const several = isOne ? plural(names.length, 'deployment') : plural(ended.length, 'problem');
  const draft = {
    headline: `${isMilder ? 'No longer critical' : 'Resolved'}: ${view || (isOne && !lead.name) ? nameOf(lead) : several}`,
    path: isOne ? pathOf(lead) : fleetPath(owners),
    verdict: `Was: ${sentence(isOne ? lead.summary : tally(ended.map((each) => each.cause ?? each.lead.title)))}`,
    facts: factsOf({
      Now: view && sees(view) ? view.verdict : undefined,
      Owner: ownerList(owners),
      Cluster: cluster.name,
      Deployments: view ? undefined : list(names, MOST_NAMED),
      ...spanOf(ended, occasion.now),
      'Still open': list(unique(lasting.map((problem) => nameOf(problem.lead))), MOST_NAMED),
    }),
    owners,
    finding: lead,
  };
  return toMessage('resolved', draft, audience, occasion);
}

const rolloutWords: Record<RolloutNews['what'], string> = {
  started: 'Rollout started',
  failed: 'Gate failed',
  promoted: 'Promoted',
  'rolled-back': 'Rolled back',
  withdrawn: 'Rollout withdrawn',
};

function imageOf({ versions }: DeploymentView, buildId: string): string | null | undefined {
  return versions.find((version) => version.buildId === buildId)?.image;
}

export function rolloutMessage(news: Some<RolloutNews>, audience: Audience, occasion: Occasion): Message {
  const [{ view, buildId, what }] = news;
  const owners = news.map((each) => each.view.owner);
  const shared = { Owner: ownerList(owners), Cluster: view.cluster };
  const those = (kind: string): string[] =>
    news.filter((each) => each.what === kind).map((each) => `${nameOf(each.view)} (${each.buildId})`);
  const byKind = Object.entries(rolloutWords).map(([kind, words]) => [words, list(those(kind), MOST_NAMED)]);
  const draft =
    news.length === 1
      ? {
          headline: `${rolloutWords[what]}: ${nameOf(view)}`,
          path: pageUrl.deployment(view),
          verdict: view.verdict,
          facts: factsOf({ ...shared, Version: buildId, Image: imageOf(view, buildId) }),
        }
      : {
          headline: `Rollouts: ${plural(news.length, 'deployment')}`,
          path: fleetPath(owners),
          verdict: `${tally(news.map((each) => rolloutWords[each.what]))}.`,
          facts: factsOf({ ...shared, ...Object.fromEntries(byKind) }),
        };
  return toMessage('rollout', { ...draft, owners, finding: null }, audience, occasion);
}

/** `about` says which entry it is and what it gets. */
export function testMessage(about: string, { linkBase, now }: Occasion): Message {
  const url = linkBase + pageUrl.platform();
  const account = { verdict: 'This webhook works. Nothing is wrong.', facts: factsOf({ 'It gets': about }) };
  const summary = titledSummary('Test: Rollcall', account, iso(now), url);
  return { id: shortHash(`${now} ${summary}`), event: 'test', owner: null, url, summary, finding: null };
}
