import type { QueueVerdict } from '../assess/badge';
import { isFreshRun } from '../assess/gates';
import type { Scene } from '../assess/scene';
import { isLoading } from '../assess/sight';
import { compareSeverity } from '../health';
import type { LinkValues } from '../links';
import { refOf } from '../ref';
import type { Finding } from '../views';
import { type Scope, toSighting } from './draft';
import type { Need, Rule } from './rule';
import { noteWorst, type Subject, type TrackedFinding, trackFindings } from './track';

export function linkValuesOf({ ref, site }: Scene): LinkValues {
  return { temporalNamespace: site?.namespace, ...refOf(ref) };
}

function canCheck(needs: Need[], { resource, sees }: Scene): boolean {
  return (
    resource !== null &&
    needs.every((need) => need === 'pollers' || need === 'backlog' || need === 'gates' || sees[need])
  );
}

function isUndecided({ state, health, silence }: QueueVerdict): boolean {
  return state === 'unknown' || (health === 'unknown' && silence?.outage === true);
}

function isUnmeasured({ state, backlog }: QueueVerdict): boolean {
  return state !== 'retired' && backlog === null;
}

function canDisprove(rule: Rule | undefined, scene: Scene, { buildId, queue, ...subject }: Subject): boolean {
  const versions = scene.versions.filter((version) => buildId === null || version.buildId === buildId);
  const isGone = scene.deleted || (buildId !== null && versions.every(({ phase }) => phase === 'pruned'));
  if (!rule || isGone) return true;
  const needs = [...rule.needs, ...(subject.needs ?? [])];
  if (isLoading(scene) || !canCheck(needs, scene)) return false;
  const badges = versions.flatMap((version) => version.queues).filter(({ name }) => queue === null || name === queue);
  if (needs.includes('pollers') && badges.some(isUndecided)) return false;
  if (needs.includes('backlog') && badges.some(isUnmeasured)) return false;
  const runs = versions.flatMap((version) => (version === scene.candidate ? version.gates : []));
  return !needs.includes('gates') || runs.every((run) => run.status !== 'Running' || isFreshRun(scene, run));
}

function sameSubject(cause: Finding, symptom: Finding): boolean {
  const agree = (a: string | undefined, b: string | undefined): boolean =>
    a === undefined || b === undefined || a === b;
  return agree(cause.buildId, symptom.buildId) && agree(cause.taskQueue, symptom.taskQueue);
}

/** Ties each symptom to the findings that explain it. A stale finding keeps the ties it had. */
function explain(
  tracked: TrackedFinding[],
  explains: Map<string, string[]>,
  causeRules: Set<string>,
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
    const inherited = causeRules.has(finding.rule) ? symptoms.map(({ severity }) => severity) : [];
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

/** Runs every rule on the scene, and carries the findings on from the last assessment. */
export function evaluateRules(rules: Rule[], scene: Scene, previous: TrackedFinding[]): TrackedFinding[] {
  const { settings, now } = scene;
  const scope: Scope = {
    place: refOf(scene.ref),
    linkValues: linkValuesOf(scene),
    names: scene.versions.flatMap(({ buildId, queues, pods }) => [
      buildId,
      ...[...queues, ...pods].map(({ name }) => name),
    ]),
    settings,
    now,
  };
  const ruleOf = new Map(rules.map((rule) => [rule.id, rule]));
  const explains = new Map(previous.map(({ key, rule }) => [key, ruleOf.get(rule)?.explains ?? []]));
  const sightings = rules
    .filter((rule) => canCheck(rule.needs, scene))
    .flatMap((rule) =>
      rule
        .check(scene)
        .filter((hit) => canCheck(hit.needs ?? [], scene))
        .map((hit) => {
          const sighting = toSighting(rule, hit, scope);
          explains.set(sighting.key, hit.explains ?? rule.explains ?? []);
          return sighting;
        }),
    );
  const disprovable = (subject: Subject): boolean => canDisprove(ruleOf.get(subject.rule), scene, subject);
  const tracked = trackFindings(sightings, previous, disprovable, settings.holdTimeMs, now);
  const causeRules = new Set(rules.filter(({ group }) => group === 'Causes').map(({ id }) => id));
  return explain(tracked, explains, causeRules).map(noteWorst);
}
