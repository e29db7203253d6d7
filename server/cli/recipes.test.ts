import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadConfig, readVariables } from '../config/config';
import { readCommandLine } from './command-line';
import { idleFlags, optionsOf } from './commands';

const page = readFileSync(new URL('../../docs/automation.md', import.meta.url), 'utf8');
const token = '0123456789abcdef';

function recipe(heading: string) {
  return parse(/```yaml\n(.*?)```/s.exec(page.split(heading)[1])[1]);
}

function read(args: string[], variable: string) {
  const { request, flags } = readCommandLine(args, '/cwd');
  const { apiTokens } = loadConfig(flags, readVariables({ [variable]: token }, '/cwd'), optionsOf(request));
  return { ...request, apiTokens, idle: idleFlags(request, flags) };
}

const expected = { command: 'wait', soakMs: 300_000, failOnCritical: true, apiTokens: [token], idle: [] };

test("the manual's CI job runs a valid command", () => {
  const { run, env } = recipe('### In a CI job').jobs.deploy.steps.at(-1);
  const args = run.replace('"$GITHUB_SHA"', '4e6ea1c').split('rollcall ')[1].split(' ');
  expect(read(args, Object.keys(env)[0])).toMatchObject({ ...expected, image: '4e6ea1c' });
});

test("the manual's Argo CD hook runs a valid command", () => {
  const [{ args, env }] = recipe('### As an Argo CD hook').spec.template.spec.containers;
  expect(read(args, env[0].name)).toMatchObject({ ...expected, server: 'http://rollcall.rollcall.svc' });
});
