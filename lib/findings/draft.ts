import { isoOrNull, MINUTE } from '../format/time';
import { fillLinks, type LinkValues, timeRange } from '../links/templates';
import type { Sighting } from '../scene/tracked-findings';
import type { Settings } from '../settings/settings';
import type { Evidence } from '../views';
import type { Clue, Hit, RuleRecord } from './rule';

const LEAD_UP_MS = 15 * MINUTE;

/** Where a rule was checked: a deployment, or a whole cluster. */
export interface Scope {
  place: { cluster: string; namespace?: string; name?: string };
  linkValues: LinkValues;
  /** Names worth setting apart in a sentence. */
  names: string[];
  settings: Settings;
  now: number;
}

function toEvidence({ text, at = null, atLabel }: Clue): Evidence {
  return { text: at !== null && atLabel ? `${text} ${atLabel}:` : text, at: isoOrNull(at) };
}

export function toSighting(rule: RuleRecord, hit: Hit, { place, linkValues, names, settings, now }: Scope): Sighting {
  const buildId = hit.version?.buildId;
  const where = [place.cluster, place.namespace, place.name, buildId].filter(Boolean).join('/');
  const { summary, impact, evidence, nextSteps } = hit;
  const texts = [summary, impact, ...[...evidence, ...nextSteps].map(({ text }) => text)].join('\n');
  const runbook = settings.runbooks[rule.id];
  const ownCard = [rule.family ?? rule.id, where, hit.instance].filter(Boolean).join(':');
  return {
    key: JSON.stringify([rule.id, where, hit.queue, hit.instance]),
    rule: rule.id,
    buildId: buildId ?? null,
    queue: hit.queue ?? null,
    ...(hit.needs && { needs: hit.needs }),
    held: rule.held ?? false,
    draft: (sinceAt, seenAt) => ({
      rule: rule.id,
      title: hit.title ?? rule.title,
      severity: now - seenAt >= (hit.warnsAfterMs ?? Infinity) ? 'warning' : (hit.severity ?? rule.severity),
      summary,
      impact,
      ...place,
      ...(buildId !== undefined && { buildId }),
      ...(hit.queue !== undefined && { taskQueue: hit.queue }),
      ...(hit.affects && { affects: hit.affects }),
      ...(hit.tasksWait && { tasksWait: true }),
      explainedBy: [],
      cards: [
        ownCard,
        ...(hit.sharedCause ? [`${rule.id}:${place.cluster}:${hit.sharedCause}`] : []),
        ...(hit.controllerDown ? [`controller:${place.cluster}`] : []),
      ],
      evidence: evidence.map(toEvidence),
      nextSteps,
      links: fillLinks([...(runbook ? [{ label: 'Runbook', url: runbook }] : []), ...settings.links], {
        ...linkValues,
        ...timeRange(sinceAt - LEAD_UP_MS, now),
        rule: rule.id,
        build: buildId,
        queue: hit.queue,
        pod: hit.pod ?? hit.version?.pods[0]?.name,
      }),
      names: [...new Set([...names, ...(hit.names ?? [])])].filter((name) => name && texts.includes(name)).sort(),
    }),
  };
}
