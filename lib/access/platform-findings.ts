import type { Scope } from '../api/scope';
import { shortHash } from '../format/text';
import { platformRules } from '../rules';
import type { Finding } from '../views';

/** A finding of older history has none, and is told by its rule. */
function outlineOf({ outline, rule, title, cluster }: Finding): { summary: string; impact: string } {
  return (
    outline ?? { summary: `${title} in ${cluster}`, impact: platformRules.find(({ id }) => id === rule)?.meaning ?? '' }
  );
}

/** Built anew from the fields that can name nobody, so a field that is added to findings stays out. */
export function outlined(finding: Finding, affects: string[] | undefined): Finding {
  const { id, rule, title, severity, cluster, explainedBy, cards, links, taskQueue, since, returnedAt, stale } =
    finding;
  return {
    id,
    rule,
    title,
    severity,
    ...outlineOf(finding),
    summaryMarks: [],
    impactMarks: [],
    cluster,
    owner: null,
    explainedBy,
    // Findings of deployments share the controller's key. The others hold names.
    cards: cards.map((key) => (key === `controller:${cluster}` ? key : shortHash(key))),
    evidence: [],
    nextSteps: [
      { text: 'Ask whoever runs the platform. The details can name other teams, so your access omits them', marks: [] },
    ],
    links: taskQueue === undefined ? links : [],
    names: [],
    ...(affects && { affects }),
    since,
    ...(returnedAt && { returnedAt }),
    stale,
  };
}

/** None for one that does not touch the viewer's namespaces. One that does keeps its severity, whatever is left out. */
export function restrictPlatformFinding(finding: Finding, scope: Scope): Finding[] {
  const { cluster, namespaces = [] } = finding;
  const seen = namespaces.filter((namespace) => scope.sees(cluster, namespace));
  if (scope.seesAllOf(cluster) || (seen.length > 0 && seen.length === namespaces.length)) return [finding];
  const affects = finding.affects?.filter((key) => scope.seesObject(cluster, key));
  const touches = affects
    ? affects.length > 0
    : seen.length > 0 || (namespaces.length === 0 && scope.seesPartOf(cluster));
  return touches ? [outlined(finding, affects)] : [];
}
