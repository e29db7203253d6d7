import { deploymentRules, platformRules } from '@/lib/rules';
import { connectionFields } from './connection-settings';
import { type Option, optionKeys, optionOf } from './options';
import type { JsonSchema } from './values';

const anySingleValue = { anyOf: [{ type: 'string', minLength: 1 }, { type: 'number' }, { type: 'boolean' }] };
const urlTemplate = { type: 'string', pattern: '^[hH][tT][tT][pP][sS]?://' };

function choicesOf(schema: JsonSchema): unknown[] {
  return Array.isArray(schema.anyOf) ? schema.anyOf : [schema];
}

/** A key with no value counts as left out. */
function optional(description: string, schema: JsonSchema): JsonSchema {
  return { description, anyOf: [...choicesOf(schema), { enum: [null, ''] }] };
}

/** A lone value counts as a list of one. */
function listOf(items: JsonSchema): JsonSchema {
  return { anyOf: [{ type: 'array', items }, ...choicesOf(items)] };
}

function record(properties: Record<string, JsonSchema>, required: string[] = []): JsonSchema {
  return { type: 'object', properties, ...(required.length > 0 && { required }), additionalProperties: false };
}

function propertiesOf(key: string, { help, read, plural }: Option): [string, JsonSchema][] {
  const value = read.schema ?? anySingleValue;
  return (plural ? [key, plural] : [key]).map((name) => [name, optional(help, plural ? listOf(value) : value)]);
}

/** The JSON Schema of the settings file, from the tables that its reader uses. */
export function settingsSchema(): JsonSchema {
  const options = optionKeys.filter((key) => key !== 'config').flatMap((key) => propertiesOf(key, optionOf(key)));
  const connection = Object.entries(connectionFields).flatMap(([key, field]) => propertiesOf(key, field));
  const hostPort = { description: connectionFields.hostPort.help, type: 'string', minLength: 1 };
  const runbooks = [...deploymentRules, ...platformRules].map(({ id, title }) => [id, optional(title, urlTemplate)]);
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Rollcall settings',
    ...record({
      $schema: { type: 'string' },
      ...Object.fromEntries(options),
      connections: optional(
        'UI links and our own access, by Temporal address',
        listOf(record({ ...Object.fromEntries(connection), hostPort }, ['hostPort'])),
      ),
      links: optional(
        'links to your logs and dashboards, with placeholders such as {pod}',
        listOf(record({ label: anySingleValue, url: urlTemplate }, ['label', 'url'])),
      ),
      runbooks: optional('a URL for each rule', record(Object.fromEntries(runbooks))),
    }),
  };
}
