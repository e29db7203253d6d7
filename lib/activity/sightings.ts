import type { DeploymentRef } from '../observation/ref';
import type { Finding, TimelineEvent } from '../views';
import { compareSeverity } from '../views/health';

/** A finding as the view of one instant shows it. */
export interface Sighting {
  at: number;
  finding: Finding;
}

function detailOf({ stale, explainedBy, failure, crash }: Finding): number {
  return stale ? -1 : explainedBy.length + Number(Boolean(failure)) + Number(Boolean(crash?.quote));
}

/** The first that shows it at its worst and tells most, with every tie to other findings that it ever had. */
export function mostTelling(first: Sighting, ...later: Sighting[]): Sighting {
  const all = [first, ...later];
  const [{ at, finding } = first] = all.toSorted(
    ({ finding: a }, { finding: b }) => compareSeverity(a.severity, b.severity) || detailOf(b) - detailOf(a),
  );
  const ever = (field: 'cards' | 'explainedBy' | 'affects'): string[] => [
    ...new Set(all.flatMap((each) => each.finding[field] ?? [])),
  ];
  const ties = { cards: ever('cards'), explainedBy: ever('explainedBy') };
  return { at, finding: { ...finding, ...ties, ...(finding.affects && { affects: ever('affects') }) } };
}

/** For a finding whose views are damaged or were not kept. With its ties unknown, it joins those of its version. */
export function findingOf(event: TimelineEvent, ref: DeploymentRef): Finding {
  const { findingId = '', rule = '', severity = 'warning', buildId, summary, summaryMarks } = event;
  return {
    ...ref,
    ...(buildId !== null && { buildId }),
    id: findingId,
    rule,
    title: rule,
    severity,
    summary,
    summaryMarks,
    impact: '',
    impactMarks: [],
    owner: null,
    explainedBy: [],
    cards: [JSON.stringify([ref, buildId])],
    evidence: [],
    nextSteps: [],
    links: [],
    names: [],
    since: event.at,
    stale: false,
  };
}
