import { nearest } from '../format/nearest';
import { clip, matchesAny } from '../format/text';
import { give, type Kind, text } from './values';

interface NamedRule {
  id: string;
  aliases?: string[];
}

/** Stands for every deployment, as the subject of a finding on a whole cluster. */
export const EVERY_DEPLOYMENT = '*/*';

function partsOf(pattern: string): { rule: string; deployments: string } {
  const [rule = '', deployments = '*'] = pattern.split(':');
  return { rule, deployments };
}

function unknownRule(word: string, rules: NamedRule[]): string {
  const names = rules.flatMap(({ id, aliases = [] }) => [id, ...aliases].map((name) => ({ id, name })));
  const [meant] = nearest(word, names, ({ name }) => name);
  const mend = meant ? `Did you mean ${meant.id}?` : "The dashboard's Rules page lists them.";
  return `names "${clip(word, 200)}", which is not a rule. ${mend}`;
}

/** `RULE` or `RULE:NAMESPACE/NAME`, kept as written. */
export function rulePattern(rules: NamedRule[]): Kind<string> {
  return text
    .regex(/^[^:]+(:(\*|[a-z0-9*-]+\/[a-z0-9.*-]+))?$/, {
      ...give('RULE or RULE:NAMESPACE/NAME, such as WorkflowsFailing:shop/*'),
      abort: true,
    })
    .refine((pattern) => rules.some(({ id }) => matchesAny(id, [partsOf(pattern).rule])), {
      error: ({ input }) => unknownRule(partsOf(String(input)).rule, rules),
    });
}

/** `deployment` is `namespace/name`. */
export function isRuleIgnored(patterns: string[], rule: string, deployment: string): boolean {
  return patterns
    .map(partsOf)
    .some((pattern) => matchesAny(rule, [pattern.rule]) && matchesAny(deployment, [pattern.deployments]));
}
