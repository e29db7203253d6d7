import { foldCards } from '../findings/cards';
import { plural, withoutFullStop } from '../format/text';
import { refKey } from '../observation/ref';
import type { Finding, VersionView } from '../views';
import { isRetired } from '../views/health';
import type { CheckedDeployment, CheckReport } from './check';
import type { Progress, WaitState } from './wait';

/** What could move a terminal's cursor, start a line of its own in a CI log, or reorder the text around it. */
const controls = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const escapeSequences = /\p{Cc}(?<![\t\n\r])\[[\d;?]*[a-zA-Z]/gu;
/** GitHub's and Azure's runners obey these anywhere in a line. */
const runnerCommands = /#(?=#(vso)?\[)/gi;

export function plainLine(text: string): string {
  return text.replace(escapeSequences, '').replace(controls, ' ').replace(runnerCommands, '# ').trimEnd();
}

function page(lines: string[]): string {
  return lines.map((line) => `${plainLine(line)}\n`).join('');
}

/** `JSON.stringify` leaves some control characters as they are. */
export function printJson(value: unknown): string {
  const escaped = (letter: string): string =>
    letter === '\n' ? letter : `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value, null, 2).replace(controls, escaped).replace(runnerCommands, escaped)}\n`;
}

function indent(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

function failureLines({ failure, crash }: Finding): string[] {
  if (crash?.quote) return [`Last words: ${crash.quote}`];
  if (crash?.unread?.detail) return [`Its log cannot be read: ${crash.unread.detail}`];
  return failure ? [`Failure: ${failure.text}`, ...failure.links.map(({ label, url }) => `${label}: ${url}`)] : [];
}

function findingLines(findings: Finding[]): string[] {
  return foldCards(findings).flatMap(({ lead, causes, related }) => {
    const steps = [lead, ...causes].flatMap(({ nextSteps }) => nextSteps);
    const stepLines = steps.map(({ text, command, url }) => [text, command ?? url ?? []].flat().join(': '));
    return [
      `${lead.severity} ${lead.rule}${lead.stale ? ' (last known)' : ''}: ${lead.summary}`,
      ...indent([
        lead.impact,
        ...failureLines(lead),
        ...causes.flatMap((cause) => [`Cause, ${cause.rule}: ${cause.summary}`, ...failureLines(cause)]),
        ...related.flatMap((other) => [`Also, ${other.rule}: ${other.summary}`, ...failureLines(other)]),
        ...new Set(stepLines),
      ]),
    ];
  });
}

function versionLine({ buildId, phase, trafficPercentage, trafficUnknown, taskQueues }: VersionView): string {
  const queues = taskQueues.map(({ name, type, state }) => `${name} (${type}) ${state}`).join(', ');
  return `${buildId} ${phase}${trafficPercentage > 0 && !trafficUnknown ? ` ${trafficPercentage}%` : ''}${queues && `: ${queues}`}`;
}

function deploymentLines(deployment: CheckedDeployment): string[] {
  const { health, owner, verdict, versions, comparison, findings, doubts, url } = deployment;
  const isQuiet = health === 'healthy' || health === 'idle';
  return [
    `${health.toUpperCase().padEnd(8)} ${refKey(deployment)}: ${verdict}`,
    ...indent([
      ...(owner && !isQuiet ? [`Owner: ${owner}`] : []),
      ...(isQuiet ? [] : versions.filter(({ phase }) => !isRetired(phase)).map(versionLine)),
      ...(comparison ? [`Comparison, ${comparison.verdict}: ${comparison.summary}`] : []),
      ...findingLines(findings.filter(({ name }) => name !== undefined)),
      ...doubts.filter((check) => check !== withoutFullStop(verdict)).map((check) => `Not settled: ${check}`),
      ...(url && !isQuiet ? [url] : []),
    ]),
  ];
}

const conclusions = { fine: 'Fine', critical: 'Critical', unknown: 'Cannot tell' };

export function printCheck({ result, deployments, findings, doubts }: CheckReport): string {
  const platform = findings.filter(({ name }) => name === undefined);
  const counts = [...new Set(deployments.map(({ health }) => health))].map(
    (health) => `${deployments.filter((each) => each.health === health).length} ${health}`,
  );
  return page([
    ...deployments.flatMap(deploymentLines),
    ...[...new Set(platform.map(({ cluster }) => cluster))].flatMap((cluster) => [
      `PLATFORM ${cluster}`,
      ...indent(findingLines(platform.filter((finding) => finding.cluster === cluster))),
    ]),
    ...doubts.map((check) => `Not settled: ${check}`),
    `${conclusions[result]}: ${plural(deployments.length, 'deployment')}${counts.length > 0 ? ` (${counts.join(', ')})` : ''}`,
  ]);
}

/** The same text for as long as nothing happens, so that it can be shown once. Summaries count seconds; titles do not. */
export function progressLine({ subject, text, findings }: Progress): string {
  const titles = [...new Set(findings.map(({ title }) => title))];
  return `${subject}: ${text}${titles.length > 0 ? ` [${titles.join('; ')}]` : ''}`;
}

const endings = { done: 'Done', failed: 'Failed', waiting: 'Timed out' };

export function printWait({ state: overall, progress }: WaitState): string {
  return page(
    progress.flatMap(({ state, subject, text, findings, url }) => [
      `${state === 'waiting' && overall === 'failed' ? 'Unfinished' : endings[state]}: ${subject}: ${text}`,
      ...indent([...findingLines(findings), ...(url ? [url] : [])]),
    ]),
  );
}
