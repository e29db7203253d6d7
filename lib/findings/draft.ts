import { namesIn, say, toSentence } from '../format/sentence';
import { shortHash } from '../format/text';
import { isoOrNull, MINUTE } from '../format/time';
import { fillLinks, type LinkValues, timeRange } from '../links/templates';
import type { Sighting } from '../scene/tracked-findings';
import type { Settings } from '../settings/settings';
import type { Evidence, NextStep } from '../views';
import type { Advice, Clue, Hit, RuleRecord } from './rule';

const LEAD_UP_MS = 15 * MINUTE;

/** Where a rule was checked: a deployment, or a whole cluster. */
export interface Scope {
  place: { cluster: string; namespace?: string; name?: string; owner: string | null };
  linkValues: LinkValues;
  settings: Settings;
  now: number;
}

function toEvidence({ text, at = null, atLabel }: Clue): Evidence {
  return { at: isoOrNull(at), ...toSentence(at !== null && atLabel ? say`${text} ${atLabel}:` : text) };
}

export function toNextStep(step: Advice): NextStep {
  return { ...step, ...toSentence(step.text) };
}

export function toSighting(rule: RuleRecord, hit: Hit, { place, linkValues, settings, now }: Scope): Sighting {
  const buildId = hit.version?.buildId;
  const where = [place.cluster, place.namespace, place.name, buildId].filter(Boolean).join('/');
  const [summary, impact] = [toSentence(hit.summary), toSentence(hit.impact)];
  const evidence = hit.evidence.map(toEvidence);
  const nextSteps = hit.nextSteps.map(toNextStep);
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
      summary: summary.text,
      summaryMarks: summary.marks,
      impact: impact.text,
      impactMarks: impact.marks,
      ...place,
      ...(buildId !== undefined && { buildId }),
      ...(hit.queue !== undefined && { taskQueue: hit.queue }),
      ...(hit.variant && { variant: shortHash(JSON.stringify(hit.variant)) }),
      ...(hit.narrowedTo && { narrowedTo: hit.narrowedTo }),
      ...(hit.affects && { affects: hit.affects }),
      ...(hit.namespaces && { namespaces: hit.namespaces }),
      ...(hit.outline && { outline: hit.outline }),
      ...(hit.tasksWait && { tasksWait: true }),
      ...(hit.tasksWaiting && { tasksWaiting: hit.tasksWaiting }),
      ...(hit.runsFailing && { runsFailing: hit.runsFailing }),
      explainedBy: [],
      cards: [
        ownCard,
        ...(hit.sharedCause ? [`${rule.id}:${place.cluster}:${hit.sharedCause}`] : []),
        ...(hit.controllerDown ? [`controller:${place.cluster}`] : []),
      ],
      ...(hit.failure && { failure: { ...hit.failure, ...toSentence(hit.failure.text) } }),
      ...(hit.crash && { crash: hit.crash }),
      evidence,
      nextSteps,
      links: fillLinks([...(runbook ? [{ label: 'Runbook', url: runbook }] : []), ...settings.links], {
        ...linkValues,
        ...timeRange(sinceAt - LEAD_UP_MS, now),
        rule: rule.id,
        build: buildId,
        queue: hit.queue,
        pod: hit.pod ?? hit.version?.pods[0]?.name,
      }),
      names: [...new Set([summary, impact, ...evidence, ...nextSteps].flatMap(namesIn))].sort(),
    }),
  };
}
