import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@/lib/format/time';
import { waitFor } from '../lab/host/wait';
import type { Dashboard } from './dashboard';
import { spread, time, worst } from './figures';
import type { Fleet } from './fleet/fleet';
import type { Member } from './fleet/member';
import { type Bug, Work } from './fleet/work';
import { withOneNamespace } from './one-namespace';
import type { Options } from './options';
import type { Report } from './report';
import type { Servers } from './servers';
import { budgetText, measureLoad } from './temporal-load';

const SIZE = 100;
const RAMPING = 20;
const PERCENTAGE = 50;
const RUN_EVERY_MS = SECOND;
const rules: Record<Bug, string> = {
  panic: 'WorkflowTasksFailing',
  fail: 'WorkflowsFailing',
  activity: 'ActivitiesFailing',
};
const bugs = Object.keys(rules) as Bug[];

interface Ramp {
  member: Member;
  bug: Bug;
  work: Work;
}

async function startRamp({ temporal }: Servers, member: Member, bug: Bug, timers: NodeJS.Timeout[]): Promise<Ramp> {
  const { current, draining, app } = member;
  const work = new Work(bug);
  current.poller.work = new Work(null);
  draining.poller.work = work;
  await member.ramp(PERCENTAGE);
  const { workflow } = temporal.client(app.temporalNamespace);
  const start = (): Promise<unknown> =>
    workflow.start('charge', { taskQueue: app.name, workflowId: crypto.randomUUID() });
  timers.push(setInterval(() => start().catch(() => undefined), RUN_EVERY_MS));
  return { member, bug, work };
}

/** From each build's tenth failed run until its finding quotes the error. Less than zero if that came first. */
async function delaysOf(dashboard: Dashboard, ramps: Ramp[]): Promise<number[]> {
  const namedAt = new Map<Ramp, number>();
  const probe = async (): Promise<boolean> => {
    const fleet = await dashboard.fleet();
    for (const ramp of ramps.filter((each) => !namedAt.has(each))) {
      const { findings = [] } = fleet.find(({ name }) => name === ramp.member.app.name) ?? {};
      const isNamed = findings.some(
        ({ rule, buildId, failure }) =>
          rule === rules[ramp.bug] && buildId === ramp.member.draining.buildId && failure?.text.includes(Work.message),
      );
      if (isNamed) namedAt.set(ramp, Date.now());
    }
    return ramps.every((ramp) => namedAt.has(ramp) && ramp.work.tenthFailureAt !== null);
  };
  await waitFor('every bad build to be named', probe, { timeoutMs: 6 * MINUTE, intervalMs: SECOND });
  return ramps.map((ramp) => (namedAt.get(ramp) ?? 0) - (ramp.work.tenthFailureAt ?? 0));
}

async function measure(
  servers: Servers,
  fleet: Fleet,
  dashboard: Dashboard,
  report: Report,
  windowMs: number,
): Promise<void> {
  const timers: NodeJS.Timeout[] = [];
  const ramp = async (count: number): Promise<Ramp[]> => {
    const ramps: Ramp[] = [];
    for (let index = 0; index < count; index++) {
      ramps.push(await startRamp(servers, fleet.take(), bugs[index % bugs.length] ?? 'fail', timers));
    }
    return ramps;
  };
  const isRead = async (): Promise<boolean> => {
    const summaries = (await dashboard.fleet()).map(({ comparison }) => comparison?.verdict);
    return summaries.length === fleet.size && summaries.every((verdict) => verdict !== undefined);
  };
  await waitFor('every verdict', isRead, { timeoutMs: 4 * MINUTE, intervalMs: SECOND });
  // Each has just been promoted, and is read as a rollout for as long.
  await sleep(fleet.publishedAt + 2 * MINUTE - Date.now());
  try {
    const first = await delaysOf(dashboard, await ramp(bugs.length));
    report.add({
      what: `A bad build's tenth failed run, to its finding, among ${fleet.size} in one namespace`,
      figure: bugs.map((bug, index) => `${rules[bug]} ${time(Math.max(0, first[index] ?? 0))}`).join(', '),
      target: 'at most 45 s',
      met: worst(first) <= 45 * SECOND,
    });
    const others = await ramp(RAMPING - bugs.length);
    let delays: number[] = [];
    const load = await measureLoad(servers, async () => {
      [delays] = await Promise.all([delaysOf(dashboard, others), sleep(windowMs)]);
    });
    report.add({
      what: `Calls a second to that namespace, with ${RAMPING} ramping and failing`,
      figure: `${load.text}; named after ${spread(delays)}`,
      target: budgetText,
      met: load.withinBudget,
    });
  } finally {
    for (const timer of timers) clearInterval(timer);
  }
}

/** Broken builds are ramped under traffic, in a fleet that shares one Temporal namespace. All timings are the defaults. */
export async function runBadBuild({ nodeFlag, window }: Options, report: Report): Promise<void> {
  await withOneNamespace({ size: SIZE, nodeFlag }, (...stage) => measure(...stage, report, window));
}
