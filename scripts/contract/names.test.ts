import { expect, test } from 'vitest';
import { offeredNames, releasedNames } from './names';

const offered = new Set(offeredNames());
const released = new Set(releasedNames());

test('no released name is gone', () => {
  expect([...released].filter((name) => !offered.has(name))).toEqual([]);
});

test('every name is in the snapshot: `npm run generate` adds new ones', () => {
  expect([...offered].filter((name) => !released.has(name))).toEqual([]);
});

test.each([
  'route: /d/[cluster]/[namespace]/[name]/v/[buildId]',
  'parameter /api/v1/deployments/{cluster}/{namespace}/{name}: at',
  'field Version.taskQueues: livePollers',
  'field Version.taskQueues.state: =no-pollers',
  'command serve: --poller-timeout',
  'command wait: --build',
  'variable: ROLLCALL_PORT',
  'setting.connections: uiUrl',
  'rule: NoActivePollers',
  'metric: rollcall_finding',
])('the snapshot reaches %s', (name) => {
  expect(released).toContain(name);
});
