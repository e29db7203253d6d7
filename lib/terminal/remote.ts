import { ignoredRulesOf } from '../assess/facts';
import { compareFindings } from '../findings/cards';
import { lowered } from '../findings/ignore';
import { iso, SECOND } from '../format/time';
import { blindVerdict } from '../present/verdict';
import { allRules } from '../rules';
import { FRESH_INTERVALS } from '../scene/freshness';
import type { DeploymentView, Finding, StatusView } from '../views';
import { worstHealth } from '../views/health';
import { type DeploymentSnapshot, type FleetSnapshot, type Named, noFacts } from './snapshot';

/** For a verdict to be stored and to reach a follower. */
const DELIVERY_MS = 10 * SECOND;

/** What the command line adds to the settings of the Rollcall that it asks. */
export interface Question {
  named: Named | null;
  /** Empty for all. */
  namespaces: string[];
  ignoreRules: string[];
}

export function clustersOf({ sources }: StatusView): string[] {
  return [...new Set(sources.map(({ cluster }) => cluster))];
}

function withIgnored(findings: Finding[], patterns: string[]): Finding[] {
  return findings.map((finding) => lowered(finding, findings, patterns, allRules)).sort(compareFindings);
}

function concerns({ affects = [] }: Finding, namespaces: string[]): boolean {
  if (affects.length === 0 || namespaces.length === 0) return true;
  return affects.some((key) => namespaces.some((namespace) => key.startsWith(`${namespace}/`)));
}

/** A monitor judges each deployment once per poll interval, so an older verdict means that it has stalled. */
function whyOutdated({ facts, assessedAt, deletedAt }: DeploymentView, now: number): string | null {
  if (!facts || deletedAt) return null;
  const freshMs = FRESH_INTERVALS * facts.pollIntervalSeconds * SECOND + DELIVERY_MS;
  return now - Date.parse(assessedAt) > freshMs ? `Rollcall has not judged it since ${assessedAt}` : null;
}

function deploymentSnapshot(given: DeploymentView, ignoreRules: string[], now: number): DeploymentSnapshot {
  const own = given.findings.filter(({ name }) => name !== undefined);
  const view = { ...given, findings: withIgnored(own, ignoreRules) };
  const outdated = whyOutdated(view, now);
  if (outdated) {
    const blind = view.blind ?? outdated;
    const health = worstHealth([view.health, 'unknown']);
    const findings = view.findings.map((finding) => ({ ...finding, stale: true }));
    return { view: { ...view, blind, health, ...blindVerdict(`${blind}.`), findings }, facts: noFacts, own: null };
  }
  const facts = view.facts ?? noFacts;
  const ignoredRules = [...facts.ignoredRules, ...ignoredRulesOf(view, ignoreRules)];
  return { view, facts: { ...facts, ignoredRules }, own: null };
}

/** The answers of a running Rollcall, as the judges take them. `startedAt` is the time of its first answer. */
export function remoteSnapshot(
  status: StatusView,
  views: DeploymentView[],
  { named, namespaces, ignoreRules }: Question,
  startedAt: number,
): FleetSnapshot {
  const now = Date.parse(status.now);
  const isAsked = ({ cluster }: { cluster: string }): boolean => cluster === (named?.cluster ?? cluster);
  const sources = status.sources.filter(isAsked);
  const findings = status.findings.filter((finding) => isAsked(finding) && concerns(finding, namespaces));
  // It remembers one that was deleted before we came, which a pipeline may be about to create again.
  const present = views.filter(({ deletedAt }) => deletedAt === null || Date.parse(deletedAt) >= startedAt);
  // What it cannot list does not matter once the named deployment is found wherever it is meant.
  const isFound = named !== null && present.length === (named.cluster ? 1 : clustersOf(status).length);
  return {
    startedAt,
    now,
    status: {
      ...status,
      listing: isFound && present.length > 0 && status.listing !== 'loading' ? 'synced' : status.listing,
      sources,
      findings: withIgnored(findings, ignoreRules),
    },
    deployments: present.map((view) => deploymentSnapshot(view, ignoreRules, now)),
    clusters: [],
    suspected: [],
  };
}

/** Nothing of an earlier answer is kept, so that no verdict outlives its evidence. */
export function silentSnapshot(text: string, sinceAt: number, now: number): FleetSnapshot {
  const status: StatusView = { now: iso(now), listing: 'failed', sources: [], findings: [], historyProblem: null };
  return { startedAt: now, now, status, deployments: [], clusters: [], suspected: [], silence: { text, sinceAt } };
}
