import { z } from 'zod';
import { capitalise, list } from '@/lib/format/text';
import { placeholders } from '@/lib/links/templates';
import { type Option, schemaOf } from '@/lib/settings/option';
import { commands } from '@/server/cli/commands';
import { keysOf, variableOf } from '@/server/config/layers';
import { options } from '@/server/config/options';

const intro = `# Settings

Each setting is a flag, an environment variable and a key in the \`--config\` file. Flags beat variables, which beat the file.
This page is generated from the table in \`server/config/options.ts\`: edit that, then run \`npm run generate\`.

A setting with two keys is repeatable. Repeat its flag, separate its values with commas in its variable, or write a list
under either key. A duration needs its unit, as in \`500ms\`, \`90s\`, \`1m30s\` or \`7d\`.`;

const example = `\`\`\`yaml
# yaml-language-server: $schema=./settings.schema.json
namespaces: [shop, billing]
pollInterval: 10s
ignoreTaskQueues: ["legacy-*"]
connections:
  - hostPort: temporal-frontend.temporal:7233
    uiUrl: https://temporal.example.com
    caFile: tls/ca.pem
links:
  - label: Logs
    url: https://logs.example.com/?pod={pod}&from={fromMs}&to={toMs}
runbooks:
  NoActivePollers: https://wiki.example.com/pollers#{queue}
\`\`\``;

const code = (text: unknown): string => `\`${text}\``;

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}

function sentence(help = ''): string {
  return `${capitalise(help).replace(/\*|--[a-z-]+|\{\w+\}/g, code)}.`;
}

function meaning({ help, details, needsAuth }: Option): string {
  const modes = needsAuth?.map((mode) => code(`--auth ${mode}`)).join(' or ');
  return [sentence(help), details, modes && `It is an error without ${modes}.`].filter(Boolean).join(' ');
}

function defaultOf(option: Option): string {
  return option.defaultText ?? [option.default ?? []].flat().map(code).join(', ');
}

function fileOnlySection([name, option]: [string, Option]): string[] {
  const { items } = z.toJSONSchema(schemaOf(option), { io: 'input' });
  const { properties = {}, required = [] } = (items ?? {}) as z.core.JSONSchema.ObjectSchema;
  const rows = Object.entries(properties).map(([key, field]) => [
    code(key),
    required.includes(key) ? 'yes' : '',
    sentence(typeof field === 'object' ? field.description : ''),
  ]);
  const keys = rows.length > 0 ? [table(['Key of an entry', 'Required', 'Meaning'], rows)] : [];
  return [`### ${code(name)}`, meaning(option), ...keys];
}

/** What a command adds to the table, changes in it, and leaves out of it. */
function commandSection(name: 'check' | 'wait'): string[] {
  const { flags, options: used } = commands[name];
  const own = Object.values({ ...flags, ...used }).filter((row) => !Object.values<Option>(options).includes(row));
  const rows = own.map((option) => [code(option.flag), defaultOf(option), sentence(option.help)]);
  return [`### ${code(name)}`, table(['Flag', 'Default', 'Meaning'], rows)];
}

/** The text of docs/settings.md. */
export function settingsMarkdown(): string {
  const all = Object.entries<Option>(options);
  const rows = all
    .filter(([, { flag }]) => flag)
    .map(([name, option]) => [
      [option.flag, variableOf(option), ...(name === 'config' ? [] : keysOf(name, option))].map(code).join('<br>'),
      defaultOf(option),
      meaning(option),
    ]);
  const serveOnly = all.filter(([, row]) => row.serveOnly).map(([name, row]) => code(keysOf(name, row)[0]));
  const sections = [
    intro,
    table(['Flag, variable and key', 'Default', 'Meaning'], rows),
    '## Keys that only the file has',
    example,
    ...all.filter(([, { flag }]) => !flag).flatMap(fileOnlySection),
    `The placeholders are ${list(
      placeholders.map((name) => code(`{${name}}`)),
      Infinity,
    )}.`,
    '## Flags of the other commands',
    `\`check\` and \`wait\` read the same settings, except those for signing in and ${list(serveOnly, Infinity)}.`,
    'With [`--server`](automation.md#asking-a-running-rollcall) they read only a few.',
    ...commandSection('check'),
    ...commandSection('wait'),
  ];
  return `${sections.join('\n\n')}\n`;
}
