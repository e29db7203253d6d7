import { templateProblem } from '@/lib/links';
import { ruleIds } from '@/lib/rules';
import type { LinkTemplate } from '@/lib/settings';
import { type ConnectionSettings, readConnections } from './connection-settings';
import { type Layer, optionKeys, optionOf, type Written } from './options';
import { Setting } from './setting';
import { readYamlFile } from './yaml-file';

export interface FileSettings extends ConnectionSettings {
  layer: Layer;
  links: LinkTemplate[];
  runbooks: Record<string, string>;
}

function urlTemplate(setting: Setting): string {
  const problem = templateProblem(setting.text());
  return problem === null ? setting.text() : setting.fail(`${problem}.`);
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
    folder: file.folder,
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
    ...readConnections(field('connections').items()),
    links: links
      .map((link) => link.fields(['label', 'url']))
      .map((link) => ({ label: link('label').text(), url: urlTemplate(link('url')) })),
    runbooks: Object.fromEntries(
      ruleIds.filter((id) => !runbook(id).unset).map((id) => [id, urlTemplate(runbook(id))]),
    ),
  };
}
