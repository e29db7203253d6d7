import { expect, it } from 'vitest';
import { MINUTE, SECOND } from '@/lib/format/time';
import { busy, ramping, withDrained } from '@/lib/testing/stories';
import { settled } from '@/lib/testing/world';
import { measure } from './exporter';

async function scrape({ view }, status = {}) {
  const registry = await measure({
    status: () => ({
      now: view.assessedAt,
      listing: 'synced',
      sources: [],
      findings: [],
      historyProblem: null,
      ...status,
    }),
    fleet: () => ({ deployments: [view] }),
    verdict: () => ({ ...view, findings: [...view.findings, ...(status.findings ?? [])] }),
  });
  const lines = (await registry.metrics()).split('\n');
  return (name) => lines.filter((line) => new RegExp(`^rollcall_${name}[{ ]`).test(line));
}

const place = 'cluster="prod",namespace="shop",name="orders",build_id="v1",task_queue="orders"';
const outage = `rollcall_finding{rule="NoActivePollers",severity="critical",${place}} 1`;

function crashed() {
  const world = settled();
  world.build('v1').crashLoop().enqueue(7);
  return world.run(MINUTE);
}

it('gives an outage with its pollers and backlog', async () => {
  const series = await scrape(crashed());
  expect(series('finding')).toContain(outage);
  expect(series('live_pollers')).toContain(`rollcall_live_pollers{${place},task_type="workflow"} 0`);
  expect(series('backlog_tasks')).toContain(`rollcall_backlog_tasks{${place},task_type="workflow"} 7`);
});

it.each([
  ['payments', 'payments'],
  [undefined, ''],
])('gives the owner %s and the cause in series of their own', async (label, owner) => {
  const world = crashed();
  world.resource.owner = label;
  const series = await scrape(world.lookAtKubernetes());
  expect(series('finding')).toContain(outage);
  expect(series('finding_info')).toEqual([
    `rollcall_finding_info{rule="NoActivePollers",severity="critical",${place},owner="${owner}",cause="PodsCrashing"} 1`,
    expect.stringMatching(new RegExp(`rule="PodsCrashing".*,owner="${owner}",cause=""} 1$`)),
    expect.stringMatching(new RegExp(`rule="BacklogStalled".*,owner="${owner}",cause="PodsCrashing"} 1$`)),
  ]);
  expect(series('deployment_info')).toEqual([
    `rollcall_deployment_info{cluster="prod",namespace="shop",name="orders",owner="${owner}"} 1`,
  ]);
});

it('keeps a finding when blind, and gives no figure that it has not measured', async () => {
  const series = await scrape(Object.assign(crashed(), { temporalDown: true }).run(2 * MINUTE));
  expect(series('finding')).toContain(outage);
  expect(series('finding_stale')).toContain(outage.replace('finding', 'finding_stale'));
  expect(series('deployment_blind')).toEqual([expect.stringMatching(/ 1$/)]);
  expect(['live_pollers', 'backlog_tasks', 'backlog_age_seconds'].flatMap(series)).toEqual([]);
});

it('leaves out retired versions and deleted deployments', async () => {
  const world = withDrained();
  expect((await scrape(world))('live_pollers')).toEqual(Array(2).fill(expect.stringMatching(/build_id="v2".* 1$/)));
  expect((await scrape(Object.assign(world, { deleted: true }).run()))('deployment_health')).toEqual([]);
});

it('gives one series for equal labels, and a source is up only for every credential', async () => {
  const finding = { rule: 'TemporalUnreachable', severity: 'warning', cluster: 'prod', stale: false, explainedBy: [] };
  const source = { cluster: 'prod', system: 'temporal', name: 'a "b"', optional: false, lastGoodAt: null };
  const rates = { callsPerSecond: 2.5, stretch: null };
  const sources = [{ state: 'failed' }, { state: 'up' }, { state: 'absent', name: 'keda' }];
  const series = await scrape(settled(), {
    findings: [finding, { ...finding, explainedBy: ['A', 'B'] }, finding],
    sources: sources.map((each) => ({ ...source, ...rates, ...each })),
    listing: 'forbidden',
  });
  expect(series('finding')).toEqual([
    'rollcall_finding{rule="TemporalUnreachable",severity="warning",cluster="prod",namespace="",name="",build_id="",task_queue=""} 1',
  ]);
  expect(series('finding_info')).toEqual([expect.stringMatching(/task_queue="",owner="",cause="A"\} 1$/)]);
  const labels = '{cluster="prod",system="temporal",source="a \\"b\\"",optional="false"}';
  expect(series('source_up')).toEqual([`rollcall_source_up${labels} 0`]);
  expect(series('source_calls_per_second')).toEqual([`rollcall_source_calls_per_second${labels} 2.5`]);
  expect(series('source_last_success_timestamp_seconds')).toEqual([]);
  expect(series('listing_complete')).toEqual(['rollcall_listing_complete 0']);
});

it("gives each build's failure ratios, but no series with no work and no error's text", async () => {
  const world = ramping(50, busy({ heartbeats: true }, 5 * SECOND));
  world.temporal.traffic.fate = (buildId) => (buildId === 'v2' ? 'failed' : 'completed');
  const series = await scrape(world.run(3 * MINUTE));
  const ratio = (build, kind, value) =>
    `rollcall_failure_ratio{cluster="prod",namespace="shop",name="orders",build_id="${build}",kind="${kind}"} ${value}`;
  expect(series('failure_ratio')).toEqual(
    ['v2', 'v1'].flatMap((build) => [
      ratio(build, 'workflows', build === 'v2' ? 1 : 0),
      ratio(build, 'workflow_tasks', 0),
      ratio(build, 'activities', 0),
    ]),
  );
  expect(world.finding('WorkflowsFailing').failure.text).toContain('total_cents');
  expect(series('finding')).toEqual([expect.stringContaining('rule="WorkflowsFailing",severity="critical"')]);
  expect(series('\\w+').join()).not.toMatch(/total_cents|SchemaError/);
  expect((await scrape(Object.assign(world, { temporalDown: true }).run(2 * MINUTE)))('failure_ratio')).toEqual([]);
  expect((await scrape(settled()))('failure_ratio')).toEqual([]);
});
