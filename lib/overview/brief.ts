import { MOST_AFFECTED, ownersOf } from '../findings/cards';
import { describeHarm } from '../fleet/cause';
import { isOfDeployment } from '../fleet/failures';
import type { SteadyCard } from '../fleet/rank';
import { queuesByImpact } from '../fleet/row';
import { list, shorten } from '../format/text';
import type { DeploymentSummary, Finding, OverviewCard, Row, StatusView } from '../views';
import { isAboutWork } from '../views/failing-work';

const MOST_QUEUES = 4;
const MOST_OTHERS = 20;

/** Only for drawing: `affects` may end in "4995 more". */
function briefFinding({ namespaces: _, ...finding }: Finding): Finding {
  return finding.affects ? { ...finding, affects: shorten(finding.affects, MOST_AFFECTED) } : finding;
}

/** Only for drawing, as a platform finding can name every deployment. */
export function briefStatus(status: StatusView): StatusView {
  return { ...status, findings: status.findings.map(briefFinding) };
}

/** The lead's own deployment stays whole, since the card's heading tells of all its queues and builds. */
export function briefCard(card: SteadyCard, unfolded: Set<string>): OverviewCard {
  const { key, lead, causes, measured } = card;
  let others = 0;
  const related = card.related.filter(
    (finding) => (lead.name && isOfDeployment(finding, lead)) || others++ < MOST_OTHERS || unfolded.has(finding.id),
  );
  return {
    key,
    lead: briefFinding(lead),
    causes: causes.map(briefFinding),
    // A related finding is drawn as one line.
    related: related.map((finding) => ({ ...briefFinding(finding), evidence: [], nextSteps: [], links: [] })),
    moreRelated: card.related.length - related.length,
    reach: measured.reach,
    harm: describeHarm(measured.harm),
    owners: list(ownersOf(card), 2),
  };
}

export function toRow(summary: DeploymentSummary): Row {
  const { builds: _, pods: __, findings, queues, ...row } = summary;
  return {
    ...row,
    findings: findings.filter(isAboutWork).map(({ rule, severity, buildId }) => ({ rule, severity, buildId })),
    queues: queuesByImpact(summary).slice(0, MOST_QUEUES),
    moreQueues: Math.max(0, queues.length - MOST_QUEUES),
  };
}
