import type { LinkValues } from '../links/templates';
import { refOf } from '../observation/ref';
import type { QueueVerdict } from '../scene/badge';
import { isFreshRun } from '../scene/gates';
import type { Scene } from '../scene/scene';
import type { Need } from '../scene/tracked-findings';
import { noteWorst, type Subject, type TrackedFinding, trackFindings } from '../scene/tracked-findings';
import { isLoading } from '../scene/visibility';
import type { Finding } from '../views';
import { compareSeverity } from '../views/health';
import { type Scope, toSighting } from './draft';
import { isIgnored, lowerTracked, sameSubject } from './ignore';
import type { Hit, Rule } from './rule';

export function linkValuesOf({ ref, site, owner }: Scene): LinkValues {
  return { temporalNamespace: site?.namespace, owner: owner ?? undefined, ...refOf(ref) };
}

function canCheck(needs: Need[], { resource, sees }: Scene): boolean {
  const seen: Partial<Record<Need, boolean>> = sees;
  return resource !== null && needs.every((need) => seen[need] ?? true);
}

function isUndecided({ state, health, silence }: QueueVerdict): boolean {
  return state === 'unknown' || (health === 'unknown' && silence?.outage === true);
}

function isUnmeasured({ state, backlog }: QueueVerdict): boolean {
  return state !== 'retired' && backlog === null;
}

/** A build that is not measured because it no longer works cannot fail. */
function seesWork(needs: Need[], { work }: Scene, buildId: string | null): boolean {
  const kinds = work.figures.find((each) => each.buildId === buildId)?.kinds;
  if (!kinds) return true;
  const signals: Partial<Record<Need, unknown>> = {
    closedRuns: kinds.workflows.runs,
    openRuns: kinds.activities.runs,
    attempts: kinds.activities.attempts,
  };
  return needs.every((need) => signals[need] !== null);
}

function canDisprove(rule: Rule | undefined, scene: Scene, subject: Subject): boolean {
  if (rule?.canDisprove && !scene.deleted) {
    return !isLoading(scene) && canCheck(rule.needs, scene) && rule.canDisprove(scene, subject);
  }
  const { buildId, queue } = subject;
  const versions = scene.versions.filter((version) => buildId === null || version.buildId === buildId);
  const isGone = scene.deleted || (buildId !== null && versions.every(({ phase }) => phase === 'pruned'));
  if (!rule || isGone) return true;
  const needs = [...rule.needs, ...(subject.needs ?? [])];
  if (isLoading(scene) || !canCheck(needs, scene) || !seesWork(needs, scene, buildId)) return false;
  const badges = versions.flatMap((version) => version.queues).filter(({ name }) => queue === null || name === queue);
  if (needs.includes('pollers') && badges.some(isUndecided)) return false;
  if (needs.includes('backlog') && badges.some(isUnmeasured)) return false;
  const runs = versions.flatMap((version) => (version === scene.candidate ? version.gates : []));
  return !needs.includes('gates') || runs.every((run) => run.status !== 'Running' || isFreshRun(scene, run));
}

/** Ties each symptom to the findings that explain it. A stale finding keeps the ties it had. */
function explain(
  tracked: TrackedFinding[],
  explains: Map<string, string[]>,
  inherits: (finding: Finding) => boolean,
): TrackedFinding[] {
  const open = tracked.flatMap(({ key, finding, closedAt }) =>
    finding && closedAt === null ? [{ key, finding }] : [],
  );
  const ties = open.flatMap((cause) =>
    open
      .filter(({ finding }) => explains.get(cause.key)?.includes(finding.rule) && sameSubject(cause.finding, finding))
      .map((symptom) => ({ cause: cause.finding, symptom: symptom.finding })),
  );
  return tracked.map((each) => {
    const { finding } = each;
    if (!finding || finding.stale || each.closedAt !== null) return each;
    const symptoms = ties.filter(({ cause }) => cause === finding).map(({ symptom }) => symptom);
    const inherited = inherits(finding) ? symptoms.map(({ severity }) => severity) : [];
    const causes = ties.filter(({ symptom }) => symptom === finding).map(({ cause }) => cause.rule);
    return {
      ...each,
      finding: {
        ...finding,
        severity: [finding.severity, ...inherited].sort(compareSeverity)[0] ?? finding.severity,
        explainedBy: [...new Set(causes)],
        cards: [...new Set([...finding.cards, ...symptoms.flatMap(({ cards }) => cards.slice(0, 1))])],
      },
    };
  });
}

function scopeOf(scene: Scene): Scope {
  const { ref, owner, settings, now } = scene;
  return { place: { ...refOf(ref), owner }, linkValues: linkValuesOf(scene), settings, now };
}

/** A finding that is stale or closed is not drafted again, and must still follow a change of owner. */
function ownedBy(owner: string | null, tracked: TrackedFinding): TrackedFinding {
  const { finding } = tracked;
  return finding && finding.owner !== owner ? { ...tracked, finding: { ...finding, owner } } : tracked;
}

function hitsOf(rules: Rule[], scene: Scene): { rule: Rule; hit: Hit }[] {
  const found: { rule: Rule; hit: Hit }[] = [];
  for (const rule of rules) {
    if (!canCheck(rule.needs, scene)) continue;
    for (const hit of rule.check(scene)) if (canCheck(hit.needs ?? [], scene)) found.push({ rule, hit });
  }
  return found;
}

/** Runs every rule on the scene, and carries the findings on from the last assessment. */
export function evaluateRules(rules: Rule[], scene: Scene, previous: TrackedFinding[]): TrackedFinding[] {
  const hits = hitsOf(rules, scene);
  if (hits.length === 0 && previous.length === 0) return [];
  const scope = scopeOf(scene);
  const ruleOf = (id: string): Rule | undefined => rules.find((rule) => rule.id === id);
  const explains = new Map(previous.map(({ key, rule }) => [key, ruleOf(rule)?.explains ?? []]));
  const sightings = hits.map(({ rule, hit }) => {
    const sighting = toSighting(rule, hit, scope);
    explains.set(sighting.key, hit.explains ?? rule.explains ?? []);
    return sighting;
  });
  const disprovable = (subject: Subject): boolean => canDisprove(ruleOf(subject.rule), scene, subject);
  const { holdTimeMs, ignoreRules } = scene.settings;
  const known = previous.map((each) => ownedBy(scene.owner, each));
  const tracked = trackFindings(sightings, known, disprovable, holdTimeMs, scene.now);
  const inherits = (finding: Finding): boolean =>
    ruleOf(finding.rule)?.group === 'Causes' && !isIgnored(finding, ignoreRules);
  return explain(lowerTracked(tracked, ignoreRules, rules), explains, inherits).map(noteWorst);
}
