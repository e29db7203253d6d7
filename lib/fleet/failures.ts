import type { Card } from '../findings/cards';
import type { Sentence } from '../format/sentence';
import type { Finding, Link } from '../views';
import { isAboutWork } from '../views/failing-work';

export interface Failure extends Sentence {
  /** `buildId` is null where the card has only one build's failures. */
  runs: { buildId: string | null; links: Link[] }[];
}

export function isOfDeployment(finding: Finding, lead: Finding): boolean {
  return finding.cluster === lead.cluster && finding.namespace === lead.namespace && finding.name === lead.name;
}

/** Those that say of another build what the lead says of its own: the builds fail together. */
export function twinsOf({ lead, related }: Card): Finding[] {
  return related.filter((each) => isAboutWork(each) && each.rule === lead.rule && isOfDeployment(each, lead));
}

/** Each error once, with the runs of every build that has it. */
export function failuresOf({ lead, causes, related }: Card): Failure[] {
  const failing = [lead, ...causes, ...related].filter((each) => each.failure && isOfDeployment(each, lead));
  const namesBuilds = failing.some(({ buildId }) => buildId !== lead.buildId);
  const failures = new Map<string, Failure>();
  for (const { failure, buildId = null } of failing) {
    if (!failure) continue;
    const { text, marks, links } = failure;
    const runs = [...(failures.get(text)?.runs ?? []), { buildId: namesBuilds ? buildId : null, links }];
    failures.set(text, { text, marks, runs });
  }
  return [...failures.values()];
}
