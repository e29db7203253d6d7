import { DAY, HOUR, SECOND } from '../format/time';
import { rulePattern } from './ignored-rules';
import { defaultsOf, type Table, type Values } from './option';
import { anyText, duration, entry, listOf, name, urlTemplate } from './values';

/**
 * The rows of the table of settings that verdicts depend on. server/config/options.ts holds the others, and passes in
 * the rules, which stand above this folder. Its type is left to inference, because `Settings` is made from it.
 */
export function verdictOptions(rules: { id: string; title: string; aliases?: string[] }[]) {
  return {
    pollIntervalMs: {
      flag: '--poll-interval <duration>',
      value: duration(SECOND, HOUR),
      default: '15s',
      help: 'time between readings of a task queue',
      details: 'It can be from `1s` to `1h`.',
    },
    pollerTimeoutMs: {
      flag: '--poller-timeout <duration>',
      value: duration(SECOND, DAY),
      default: '90s',
      help: 'silence after which a poller is not live',
    },
    startupGraceMs: {
      flag: '--startup-grace <duration>',
      value: duration(0, DAY),
      default: '2m',
      help: 'time that a new worker has to start polling',
    },
    holdTimeMs: {
      flag: '--hold-time <duration>',
      value: duration(0, DAY),
      default: '60s',
      help: 'how long a passing fault must last to be reported',
    },
    retentionMs: {
      flag: '--retention <duration>',
      value: duration(SECOND),
      default: '90d',
      help: 'how long history is kept',
      serveOnly: 'ignored',
    },
    ignoreTaskQueues: {
      flag: '--ignore-task-queue <pattern>',
      value: name,
      repeatable: true,
      help: 'task queue that needs no pollers; * matches any text',
    },
    ignoreRules: {
      flag: '--ignore-rule <rule[:namespace/name]>',
      value: rulePattern(rules),
      repeatable: true,
      help: 'rule whose findings are only info; * matches any text',
      details: 'See [Ignoring a rule](configuration.md#ignoring-a-rule).',
    },
    links: {
      value: listOf(
        entry({
          label: anyText.describe("the link's text"),
          url: urlTemplate.describe('where it leads; it may hold placeholders'),
        }),
      ),
      default: [],
      help: 'links to your logs and dashboards, with placeholders such as {pod}',
    },
    runbooks: {
      value: entry(Object.fromEntries(rules.map(({ id, title }) => [id, urlTemplate.nullish().describe(title)]))),
      default: {},
      help: 'a URL for each rule',
      details: "Each key is a rule's ID, and each URL may hold the same placeholders as a link.",
    },
  } satisfies Table;
}

export type Settings = Values<ReturnType<typeof verdictOptions>>;

export const defaultSettings: Settings = defaultsOf(verdictOptions([]));
