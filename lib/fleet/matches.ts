import { refKey, temporalName } from '../observation/ref';
import type { DeploymentSummary, Finding } from '../views';
import { buildsNamedBy, readingsOf } from './pasted';

/** As much of the rule reference as a search needs. */
export interface RuleName {
  id: string;
  title: string;
  aliases: string[];
}

/** A deployment, or a part of one, that a query finds. */
export interface Match {
  kind: 'Deployment' | 'Finding' | 'Build' | 'Queue' | 'Pod';
  label: string;
  summary: DeploymentSummary;
  finding?: Finding;
  /** `exact`: a word is its whole name. `around`: only its cluster, namespace or owner was named. */
  fit: 'exact' | 'part' | 'around';
  /** How many words are the whole name of nothing in that deployment. */
  loose: number;
}

type Part = Pick<Match, 'kind' | 'label' | 'finding'> & { terms: string[] };

export function hasWords(texts: string[], words: string[]): boolean {
  const text = texts.join(' ').toLowerCase();
  return words.every((word) => text.includes(word));
}

export function findingTerms(finding: Finding, rules: RuleName[]): string[] {
  return [finding.rule, finding.title, ...(rules.find((rule) => rule.id === finding.rule)?.aliases ?? [])];
}

const lowered = (texts: string[]): string[] => texts.map((text) => text.toLowerCase());

interface Index {
  rules: RuleName[];
  /** Its name, alone and in full, and then its cluster, namespace and owner. */
  places: string[];
  parts: Part[];
  /** All of the above, which rules out most deployments at one look. */
  text: string;
}

/** A search runs at every key over every build on record, and a summary that has not changed is the same object. */
const indexes = new WeakMap<DeploymentSummary, Index>();

function indexOf(summary: DeploymentSummary, rules: RuleName[]): Index {
  const known = indexes.get(summary);
  if (known?.rules === rules) return known;
  const { cluster, namespace, name, owner, findings, builds, queues, pods } = summary;
  const named = (kind: Match['kind'], labels: string[]): Part[] =>
    [...new Set(labels)].map((label) => ({ kind, label, terms: lowered([label]) }));
  const distinct = new Map(findings.map((finding) => [`${finding.rule} ${finding.buildId}`, finding]));
  const places = lowered([name, temporalName(summary), refKey(summary), cluster, namespace, ...(owner ? [owner] : [])]);
  const parts = [
    ...[...distinct.values()].map(
      (finding): Part => ({
        kind: 'Finding',
        label: finding.rule,
        finding,
        terms: lowered(findingTerms(finding, rules)),
      }),
    ),
    ...named('Build', builds),
    // No version need poll the queue that a finding is about.
    ...named('Queue', [...queues.map((queue) => queue.name), ...findings.flatMap(({ taskQueue }) => taskQueue ?? [])]),
    ...named('Pod', pods),
  ];
  const index = { rules, places, parts, text: [...places, ...parts.flatMap(({ terms }) => terms)].join(' ') };
  indexes.set(summary, index);
  return index;
}

function holds(terms: string[], word: string): boolean {
  return terms.some((term) => term.includes(word));
}

function matchWords(summary: DeploymentSummary, words: string[], rules: RuleName[]): Match[] {
  const { places, parts, text } = indexOf(summary, rules);
  if (words.some((word) => !text.includes(word) && buildsNamedBy(word, summary).length === 0)) return [];
  const phrase = words.join(' ');
  const unplaced = words.filter((word) => !places.includes(word));
  const rest = unplaced.filter((word) => !holds(places, word));
  const loose = unplaced.filter((word) => !parts.some(({ terms }) => terms.includes(word))).length;
  const isExact = ({ terms }: Part): boolean => terms.some((term) => term === phrase || words.includes(term));
  const toMatch = (part: Part): Match => ({
    kind: part.kind,
    label: part.label,
    summary,
    ...(part.finding && { finding: part.finding }),
    fit: isExact(part) ? 'exact' : 'part',
    loose: part.terms.includes(phrase) ? 0 : loose,
  });

  if (rest.length === 0) {
    const [name = ''] = places;
    const isNamed = places.slice(0, 3).some((place) => words.includes(place));
    const fit = isNamed ? 'exact' : words.some((word) => name.includes(word) || word.includes('/')) ? 'part' : 'around';
    // Most deployments poll a queue of their own name, which would only repeat them.
    const exact = parts.filter((part) => isExact(part) && !part.terms.includes(name));
    return [{ kind: 'Deployment', label: summary.name, summary, fit, loose }, ...exact.map(toMatch)];
  }
  const whole = parts.filter(({ terms }) => rest.every((word) => holds(terms, word)));
  if (whole.length > 0) return whole.map(toMatch);

  // The words name several things, such as a queue and a build, or a pod that is gone.
  const found: Match[] = [];
  for (const word of rest) {
    const some = parts.filter(({ terms }) => holds(terms, word)).map(toMatch);
    const builds = some.length > 0 ? [] : buildsNamedBy(word, summary);
    if (some.length + builds.length === 0) return [];
    found.push(...some, ...builds.map((label): Match => ({ kind: 'Build', label, summary, fit: 'part', loose })));
  }
  const distinct = [...new Map(found.map((each) => [each.finding ?? `${each.kind} ${each.label}`, each])).values()];
  const builds = distinct.filter(({ kind }) => kind === 'Build');
  return builds.length > 0 ? builds : distinct;
}

function spaced(text: string): string {
  return ` ${text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()} `;
}

/** Only whole words in their order, or a short name would be found in every error. */
function matchErrors(summary: DeploymentSummary, phrase: string): Match[] {
  return summary.findings
    .filter(({ failure, crash }) => [failure?.text, crash?.quote].some((text) => text && spaced(text).includes(phrase)))
    .map((finding) => ({ kind: 'Finding', label: finding.rule, summary, finding, fit: 'around', loose: 0 }));
}

/** What a query finds in a deployment. Search and the fleet page's filter both ask this. */
export function matcherOf(query: string, rules: RuleName[]): (summary: DeploymentSummary) => Match[] {
  const readings = readingsOf(query);
  const phrase = spaced(query);
  return (summary) => {
    for (const words of readings) {
      const matches = matchWords(summary, words, rules);
      if (matches.length > 0) return matches;
    }
    return phrase.trim() ? matchErrors(summary, phrase) : [];
  };
}
