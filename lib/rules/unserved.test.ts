import { expect, test } from 'vitest';
import { assessCluster } from '../assess/cluster';
import { MINUTE } from '../format/time';
import { defaultSettings } from '../settings/settings';
import { START } from '../testing/objects';

const watch = { kind: 'workerDeployments', namespace: null, coverage: 'synced', lastGoodAt: START, problem: null };
const site = { key: 'a', hostPort: 'temporal:7233', address: 'temporal:7233', namespace: 'default' };
const source = {
  ...site,
  lastGoodAt: START,
  problem: null,
  stretch: 1,
  callsPerSecond: 1,
  deployments: ['shop/orders'],
};
const misspelt = {
  name: 'order',
  type: 'workflow',
  readAt: START,
  pollers: [],
  backlog: { count: 3, ageMs: 2 * MINUTE, dispatchRate: 0 },
  routing: { current: null, ramping: null, rampPercentage: 0, changedAt: null },
  run: { workflowId: 'order-1', runId: 'run-1', taskQueue: 'order' },
  nearest: 'orders',
};

/** Judges each state of the survey in turn, a minute apart. */
function findingsAfter(states, settings = {}) {
  let last = { memory: [], findings: [] };
  for (const [minute, unserved] of states.entries()) {
    const observation = { cluster: 'prod', context: null, watches: [watch], temporal: [{ ...source, unserved }] };
    last = assessCluster(observation, last.memory, { ...defaultSettings, ...settings }, START + minute * MINUTE);
  }
  return last.findings;
}

const found = (...queues) => ({ state: 'read', queues });
const lasting = [found(misspelt), found(misspelt)];

test('a misspelt queue is a warning of the platform after the hold time, and blames no deployment', () => {
  expect(findingsAfter([found(misspelt)])).toEqual([]);
  expect(findingsAfter(lasting)).toMatchObject([
    {
      rule: 'TaskQueueUnserved',
      severity: 'warning',
      taskQueue: 'order',
      affects: [],
      summary: 'Nobody serves order in Temporal namespace default. The nearest name is orders',
      impact: '3 tasks waiting, the oldest for 2 min.',
    },
  ]);
});

test('both task types of a dead worker are one finding, which names its last poller', () => {
  const pollers = [{ identity: '1@mail-0', deploymentName: null, buildId: null, polledAt: START }];
  const dead = { ...misspelt, name: 'mail', nearest: null, pollers };
  const both = found({ ...dead, type: 'activity' }, dead);
  const [finding, ...others] = findingsAfter([both, both]);
  expect([finding.summary, others]).toEqual(['Nobody serves mail in Temporal namespace default', []]);
  expect(finding.evidence[0].text).toContain('unversioned workers. The last to poll was 1@mail-0.');
});

test.each([
  ['read', []],
  ['loading', [{ stale: true }]],
  ['failed', [{ stale: true }]],
])('only an answer closes it: %s', (state, findings) => {
  expect(findingsAfter([...lasting, { state, queues: [] }])).toMatchObject(findings);
});

test('it can be ignored', () => {
  expect(findingsAfter(lasting, { ignoreRules: ['TaskQueueUnserved'] })).toMatchObject([{ severity: 'info' }]);
});
