import { type RuleGroup, type RuleRecord, ruleGroups } from '../findings/rule';
import { formatDuration } from '../format/time';
import { defaultSettings } from '../settings/settings';
import { allRules } from './index';

export interface RuleEntry {
  id: string;
  group: RuleGroup;
  title: string;
  aliases: string[];
  severity: string;
  firesWhen: string;
  meaning: string;
  mend: string;
  explains: string[];
}

const timings = {
  'hold time': defaultSettings.holdTimeMs,
  'poller timeout': defaultSettings.pollerTimeoutMs,
  'startup grace': defaultSettings.startupGraceMs,
};

/** A setting's name alone tells a reader nothing. */
function withDefaults(text: string): string {
  return Object.entries(timings).reduce(
    (told, [name, ms]) => told.replace(name, `${name} (${formatDuration(ms)} by default)`),
    text,
  );
}

function toEntry({ id, group, title, meaning, mend, ...rule }: RuleRecord): RuleEntry {
  const inherited = group === 'Causes' ? 'that of the symptom it explains, else warning' : rule.severity;
  return {
    id,
    group,
    title,
    aliases: rule.aliases ?? [],
    severity: rule.severityNote ?? inherited,
    firesWhen: withDefaults(rule.held ? `${rule.firesWhen} It must last for the hold time.` : rule.firesWhen),
    meaning: withDefaults(meaning),
    mend,
    explains: rule.explains ?? [],
  };
}

export const ruleReference: RuleEntry[] = allRules.map(toEntry);

export function findRule(idOrAlias: string): RuleEntry | undefined {
  const wanted = idOrAlias.trim().toLowerCase();
  return ruleReference.find(({ id, aliases }) => [id, ...aliases].some((name) => name.toLowerCase() === wanted));
}

/** A rule's own name or alias finds that rule alone; other words are looked for in every text. */
export function searchRules(query: string): RuleEntry[] {
  const named = findRule(query);
  if (named) return [named];
  const words = query.toLowerCase().split(/\s+/);
  return ruleReference.filter(({ id, title, aliases, firesWhen, meaning, mend }) => {
    const text = [id, title, ...aliases, firesWhen, meaning, mend].join(' ').toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

function entryMarkdown({ id, aliases, severity, firesWhen, meaning, mend, explains }: RuleEntry): string {
  const facts = [
    `**Severity:** ${severity}`,
    `**Mend:** ${mend}`,
    ...(explains.length > 0
      ? [`**Explains:** ${explains.map((rule) => `[${rule}](#${rule.toLowerCase()})`).join(', ')}`]
      : []),
    ...(aliases.length > 0 ? [`**Also known as:** ${aliases.map((alias) => `\`${alias}\``).join(', ')}`] : []),
  ];
  return `### ${id}\n\n${firesWhen}\n\n${meaning}\n\n${facts.map((fact) => `- ${fact}`).join('\n')}`;
}

/** The text of docs/rules.md. */
export function referenceMarkdown(): string {
  const sections = ruleGroups.flatMap((group) => [
    `## ${group}`,
    ...ruleReference.filter((entry) => entry.group === group).map(entryMarkdown),
  ]);
  const intro =
    'Every finding comes from one of these rules, and the dashboard serves the same text at `/rules`. "Serving" means current, ramping or draining.\nThis page is generated from the records in `lib/rules/`: edit those, then run `npm run generate`.';
  return `${['# Rules', intro, ...sections].join('\n\n')}\n`;
}
