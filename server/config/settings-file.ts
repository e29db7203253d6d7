import type { LinkTemplate } from '@/lib/links/templates';
import { templateProblem } from '@/lib/links/templates';
import { ruleIds } from '@/lib/rules';
import { type ConnectionSettings, readConnections } from './connection-settings';
import { type Layer, optionKeys, optionOf } from './options';
import { Setting } from './setting';
import { readYamlFile } from './yaml-file';

export interface FileSettings extends ConnectionSettings {
  layer: Layer;
  links: LinkTemplate[];
  runbooks: Record<string, string>;
}

const MOST_BYTES = 1024 * 1024;

function urlTemplate(setting: Setting): string {
  const problem = templateProblem(setting.text());
  return problem === null ? setting.text() : setting.fail(`${problem}.`);
}

export function readSettingsFile(path: string): FileSettings {
  // As text, so that a value reads the same here as after a flag, quoted or not.
  const file = readYamlFile(path, 'settings file', '--config', 'failsafe', MOST_BYTES);
  const keys = optionKeys.filter((key) => key !== 'config');
  const names = keys.flatMap((key) => [key, optionOf(key).plural ?? []].flat());
  const field = new Setting(file, [], file.value).fields([...names, 'connections', 'links', 'runbooks', '$schema']);

  const layer: Layer = {};
  for (const key of keys) {
    const { plural } = optionOf(key);
    if (plural) layer[key] = [...field(key).items(), ...field(plural).items()].map((item) => item.written());
    else if (!field(key).unset) layer[key] = [field(key).written()];
  }
  const links = field('links').items();
  const runbook = field('runbooks').fields(ruleIds);
  return {
    layer,
    ...readConnections(field('connections').items()),
    links: links
      .map((link) => link.fields(['label', 'url']))
      .map((link) => ({ label: link('label').text(), url: urlTemplate(link('url')) })),
    runbooks: Object.fromEntries(
      ruleIds.filter((id) => !runbook(id).unset).map((id) => [id, urlTemplate(runbook(id))]),
    ),
  };
}
