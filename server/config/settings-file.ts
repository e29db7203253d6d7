import { dirname } from 'node:path';
import { z } from 'zod';
import { type Option, schemaOf } from '@/lib/settings/option';
import { entry, text } from '@/lib/settings/values';
import { keysOf, type Layer, parseWritten, type Written } from './layers';
import { options } from './options';
import { readYamlFile } from './yaml-file';

const MOST_BYTES = 1024 * 1024;

const fileKeys = Object.entries<Option>(options)
  .filter(([name]) => name !== 'config')
  .flatMap(([name, option]) => keysOf(name, option).map((key) => ({ key, name, option })));

/** What a flag could set is only checked to be text, since a flag may replace it, or the command ignore it. */
export function readSettingsFile(path: string): Layer {
  const file = readYamlFile(path, { noun: 'settings file', flag: '--config', asText: true, mostBytes: MOST_BYTES });
  const written = (value: unknown, ...at: PropertyKey[]): Written => ({
    value,
    folder: dirname(path),
    origin(inside) {
      const keys = [...at, ...inside];
      return `${file.place(keys)}: ${keys.findLast((key) => typeof key === 'string') ?? 'the file'}`;
    },
  });
  const known = [...fileKeys.map(({ key }) => key), '$schema'].map((key) => [key, z.unknown().optional()] as const);
  const values = parseWritten(entry(Object.fromEntries(known)), written(file.value ?? {}));

  const layer: Layer = {};
  for (const { key, name, option } of fileKeys) {
    const value = values[key];
    if (value === undefined || (value === null && !option.needsValue)) continue;
    const isList = option.repeatable && Array.isArray(value);
    const found = isList ? value.map((item, index) => written(item, key, index)) : [written(value, key)];
    for (const each of found) parseWritten(option.flag ? text : schemaOf(option), each);
    layer[name] = [...(layer[name] ?? []), ...found];
  }
  return layer;
}

/** The JSON Schema of the file, for editors. */
export function settingsSchema(): z.core.JSONSchema.BaseSchema {
  const properties = fileKeys.map(({ key, option }) => {
    const value = option.repeatable ? schemaOf(option).array() : schemaOf(option);
    return [key, (option.needsValue ? value.optional() : value.nullish()).describe(option.help)];
  });
  const file = z.strictObject({ $schema: z.string().optional(), ...Object.fromEntries(properties) });
  return z.toJSONSchema(file.meta({ title: 'Rollcall settings' }), {
    target: 'draft-07',
    io: 'input',
    // A key with no value counts as left out, and a lone value as a list of one.
    override({ zodSchema, jsonSchema: part }) {
      if (zodSchema instanceof z.ZodNullable) part.anyOf?.push({ const: '' });
      if (part.type === 'array') {
        Object.assign(part, {
          anyOf: [{ type: 'array', items: part.items }, part.items],
          type: undefined,
          items: undefined,
        });
      }
    },
  });
}
