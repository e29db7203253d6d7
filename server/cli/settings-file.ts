import { dirname } from 'node:path';
import { templateProblem } from '@/lib/links';
import { ruleIds } from '@/lib/rules';
import type { LinkTemplate } from '@/lib/settings';
import { type Layer, optionKeys, optionOf, type Written } from './options';
import { suggest } from './spelling';
import { UsageError } from './usage-error';
import { BadValue, baseUrl } from './values';
import { readYamlFile, type YamlFile } from './yaml-file';

export interface FileSettings {
  layer: Layer;
  uiUrls: Map<string, string>;
  links: LinkTemplate[];
  runbooks: Record<string, string>;
}

/** One value in the file, able to say where it is. */
class Setting {
  constructor(
    private readonly file: YamlFile,
    private readonly path: (string | number)[],
    private readonly value: unknown,
  ) {}

  get origin(): string {
    return `${this.file.place(this.path)}: ${this.path.findLast((key) => typeof key === 'string') ?? 'the file'}`;
  }

  get unset(): boolean {
    return typeof this.value === 'string' ? /^(|~|null)$/.test(this.value) : this.value == null;
  }

  fail(problem: string): never {
    throw new UsageError(`${this.origin} ${problem}`);
  }

  text(): string {
    if (this.unset) this.fail('has no value. Give it one.');
    if (typeof this.value === 'string') return this.value.trim();
    return this.fail('must be a single value. Put it in quotes if it begins with { or [.');
  }

  /** A lone value counts as a list of one. */
  items(): Setting[] {
    if (!Array.isArray(this.value)) return this.unset ? [] : [this];
    return this.value.map((item, position) => new Setting(this.file, [...this.path, position], item));
  }

  /** Refuses keys that are not `known`. The result gives the setting under a key, set or not. */
  fields(known: readonly string[]): (key: string) => Setting {
    if (!this.unset && (typeof this.value !== 'object' || Array.isArray(this.value))) {
      this.fail(`must hold "key: value" lines, with keys such as ${known.slice(0, 2).join(' and ')}.`);
    }
    const entries = new Map(this.unset ? [] : Object.entries(this.value as object));
    const field = (key: string): Setting => new Setting(this.file, [...this.path, key], entries.get(key));
    for (const key of entries.keys()) if (!known.includes(key)) field(key).fail(`is unknown. ${suggest(key, known)}`);
    return field;
  }
}

function urlTemplate(setting: Setting): string {
  const problem = templateProblem(setting.text());
  return problem === null ? setting.text() : setting.fail(`${problem}.`);
}

function uiUrlEntry(connection: Setting): [string, string] {
  const field = connection.fields(['hostPort', 'uiUrl']);
  try {
    return [field('hostPort').text(), baseUrl(field('uiUrl').text())];
  } catch (error) {
    if (error instanceof BadValue) field('uiUrl').fail(error.message);
    throw error;
  }
}

export function readSettingsFile(path: string): FileSettings {
  // As text, so that a value reads the same here as after a flag, quoted or not.
  const file = readYamlFile(path, 'settings file', '--config', 'failsafe');
  const keys = optionKeys.filter((key) => key !== 'config');
  const names = keys.flatMap((key) => [key, optionOf(key).plural ?? []].flat());
  const field = new Setting(file, [], file.value).fields([...names, 'connections', 'links', 'runbooks']);
  const written = (setting: Setting): Written => ({
    text: setting.text(),
    origin: setting.origin,
    folder: dirname(path),
  });

  const layer: Layer = {};
  for (const key of keys) {
    const { plural } = optionOf(key);
    if (plural) layer[key] = [...field(key).items(), ...field(plural).items()].map(written);
    else if (!field(key).unset) layer[key] = [written(field(key))];
  }
  const links = field('links').items();
  const runbook = field('runbooks').fields(ruleIds);
  return {
    layer,
    uiUrls: new Map(field('connections').items().map(uiUrlEntry)),
    links: links
      .map((link) => link.fields(['label', 'url']))
      .map((link) => ({ label: link('label').text(), url: urlTemplate(link('url')) })),
    runbooks: Object.fromEntries(
      ruleIds.filter((id) => !runbook(id).unset).map((id) => [id, urlTemplate(runbook(id))]),
    ),
  };
}
