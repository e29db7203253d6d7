import { namesIn } from '../format/sentence';
import { temporalName } from '../observation/ref';
import { taskQueueRoutedElsewhere } from '../rules/routed-elsewhere';
import type { DeploymentView, Finding } from '../views';
import type { Audience } from './audience';
import type { Message } from './outbox';

const HIDDEN = '[another team]';

function namesOf(view: DeploymentView): string[] {
  return [temporalName(view), ...view.versions.flatMap(({ pods }) => pods.map(({ name }) => name))];
}

/** It may run in a cluster that we do not watch. */
function takerOf({ rule, summary, summaryMarks, taskQueue }: Finding): string[] {
  const names = rule === taskQueueRoutedElsewhere.id ? namesIn({ text: summary, marks: summaryMarks }) : [];
  return names.filter((name) => name.includes('/') && name !== taskQueue);
}

function concealFinding(finding: Finding, conceal: (text: string) => string): Finding {
  const isClean = (part: unknown): boolean => conceal(JSON.stringify(part)) === JSON.stringify(part);
  const { summary, impact, evidence, nextSteps, links, names, failure, crash, ...rest } = finding;
  return {
    ...rest,
    summary: conceal(summary),
    impact: conceal(impact),
    ...(!isClean([summary, impact]) && { summaryMarks: [], impactMarks: [] }),
    // The key of a shared cause is made of what it shares.
    cards: [],
    evidence: evidence.filter(isClean),
    nextSteps: nextSteps.filter(isClean),
    links: links.filter(isClean),
    names: isClean(names) ? names : [],
    ...(failure && isClean(failure) && { failure }),
    ...(crash && isClean(crash) && { crash }),
  };
}

/** A team's own finding can name another's deployment or pod, as when they poll one queue. */
export function concealOthers(message: Message, { cluster, isFiltered, sees }: Audience): Message {
  if (!isFiltered) return message;
  const views = [...cluster.deployments.values()];
  const own = new Set(views.filter(sees).flatMap(namesOf));
  const takers = [...cluster.findings, ...(message.finding ? [message.finding] : [])].flatMap(takerOf);
  const hidden = new Set([...views.flatMap(namesOf), ...takers].filter((name) => !own.has(name)));
  const conceal = (text: string): string =>
    text.replace(/[\w-]+(\/[\w-]+)?/g, (word) => (hidden.has(word) ? HIDDEN : word));
  const lines = message.summary.split('\n');
  return {
    ...message,
    summary: [...lines.slice(0, -1).map(conceal), message.url].join('\n'),
    finding: message.finding && concealFinding(message.finding, conceal),
  };
}
