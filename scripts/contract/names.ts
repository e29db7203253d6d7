import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gauges } from '@/lib/alerts/gauges';
import { openApiDocument } from '@/lib/api/openapi';
import { apiUrl } from '@/lib/links/urls';
import { ruleIds } from '@/lib/rules';
import { commands } from '@/server/cli/commands';
import { flagOf, variableOf } from '@/server/config/layers';
import { options } from '@/server/config/options';
import { settingsSchema } from '@/server/config/settings-file';

/** The parts of a JSON Schema that hold names. */
interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
  anyOf?: Schema[];
  enum?: unknown[];
}

interface OpenApi {
  paths: Record<string, { get: { parameters: { name: string }[] } }>;
  components: { schemas: Record<string, Schema> };
}

/** What is named, such as `field Version`, and the name. */
export type Name = `${string}: ${string}`;

export const snapshotFile = join(import.meta.dirname, 'released.txt');

function namesIn(owner: string, { properties = {}, items, anyOf = [], enum: values = [] }: Schema): Name[] {
  return [
    ...Object.entries(properties).flatMap(([key, value]): Name[] => [
      `${owner}: ${key}`,
      ...namesIn(`${owner}.${key}`, value),
    ]),
    ...[...anyOf, ...(items ? [items] : [])].flatMap((part) => namesIn(owner, part)),
    ...values.filter(Boolean).map((value): Name => `${owner}: =${value}`),
  ];
}

/** Every name that people's scripts, alerts, settings and links can depend on. */
export function offeredNames(): Name[] {
  const { paths, components } = openApiDocument(null) as unknown as OpenApi;
  const routes = readdirSync(join(import.meta.dirname, '../../app'), { recursive: true, encoding: 'utf8' })
    .map((file) => /^(.*?)\/?(page\.tsx|route\.ts)$/.exec(file.replaceAll('\\', '/'))?.[1])
    // Only our own pages call those under api/ui.
    .filter((folder) => folder !== undefined && !folder.startsWith('api/ui/'));
  const status = { now: '', listing: 'synced' as const, sources: [], findings: [], historyProblem: null };
  const groups: [string, string[]][] = [
    ['route', [...routes.map((folder) => `/${folder}`), apiUrl.stream('fleet')]],
    ['rule', ruleIds],
    ['metric', gauges({ status, deployments: [] }).map(({ name }) => name)],
    ['variable', Object.values(options).map(variableOf).filter(Boolean)],
    ...Object.entries(commands).map(([name, command]): [string, string[]] => [
      `command ${name}`,
      Object.values({ ...command.flags, ...command.options })
        .map(flagOf)
        .filter(Boolean),
    ]),
    ...Object.entries(paths).map(([path, { get }]): [string, string[]] => [
      `parameter ${path}`,
      get.parameters.map(({ name }) => name),
    ]),
  ];
  return [
    ...groups.flatMap(([owner, names]) => names.map((name): Name => `${owner}: ${name}`)),
    ...namesIn('setting', settingsSchema() as Schema),
    ...Object.entries(components.schemas).flatMap(([name, schema]) => namesIn(`field ${name}`, schema)),
  ];
}

/** The file has a line per owner, with its names after the colon. */
export function releasedNames(): Name[] {
  return readFileSync(snapshotFile, 'utf8')
    .split('\n')
    .flatMap((line) => {
      const [owner, names] = line.split(': ');
      return names?.split(' ').map((name): Name => `${owner}: ${name}`) ?? [];
    });
}

/** Names are only ever added, so writing this cannot hide a removal. */
export function updatedSnapshot(): string {
  const lines = new Map<string, string>();
  for (const entry of [...new Set([...releasedNames(), ...offeredNames()])].sort()) {
    const [owner = '', name] = entry.split(': ');
    lines.set(owner, `${lines.get(owner) ?? `${owner}:`} ${name}`);
  }
  return `${[...lines.values()].join('\n')}\n`;
}
