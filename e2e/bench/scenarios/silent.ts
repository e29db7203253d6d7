import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@/lib/format/time';
import { defaultSettings } from '@/lib/settings/settings';
import type { DeploymentView } from '@/lib/views';
import { waitFor } from '../../lab/host/wait';
import type { Bench } from '../bench';
import { spread, time, worst } from '../figures';
import type { Member } from '../fleet/member';
import { Work } from '../fleet/work';
import { budgetText, measureLoad } from '../temporal-load';
import { openViewer } from '../viewer';

/** When the deployment's stream first carries such a view. */
async function shownAt(
  { dashboard }: Bench,
  { ref }: Member,
  what: string,
  holds: (view: DeploymentView) => boolean,
): Promise<number> {
  const { heard, close } = await openViewer(dashboard, ref);
  const first = (): number | undefined => heard.find((event) => event.type === 'deployment' && holds(event.data))?.at;
  return waitFor(what, first, { timeoutMs: 4 * MINUTE }).finally(close);
}

/** Each at another point of the poll interval. */
function staggered(members: Member[], measure: (member: Member) => Promise<number>): Promise<number[]> {
  const stepMs = defaultSettings.pollIntervalMs / members.length;
  return Promise.all(members.map((member, index) => sleep(index * stepMs).then(() => measure(member))));
}

export async function silentPod(bench: Bench): Promise<void> {
  const delays = await staggered(bench.fleet.takeSome(), async (member) => {
    member.current.poller.kill();
    const redAt = await shownAt(bench, member, 'a red workflow badge', ({ versions }) =>
      versions.some(
        ({ buildId, taskQueues }) =>
          buildId === member.current.buildId &&
          taskQueues.some(({ type, state }) => type === 'workflow' && state === 'no-pollers'),
      ),
    );
    const lastPollAt = await member.lastListedPollAt();
    if (lastPollAt === null) throw new Error('Temporal dropped the poller before the badge turned red');
    return redAt - lastPollAt;
  });
  const limitMs = defaultSettings.pollerTimeoutMs + 2 * defaultSettings.pollIntervalMs;
  bench.report.add({
    what: 'A Ready pod goes silent, from its last poll to a red badge',
    figure: spread(delays),
    target: `at most ${time(limitMs)}`,
    met: worst(delays) <= limitMs,
  });
}

export async function stalledBacklog(bench: Bench): Promise<void> {
  const delays = await staggered(bench.fleet.takeSome(), async (member) => {
    member.current.poller.kill();
    // Until Temporal hears of the cancellation, the poll could still swallow the task.
    await sleep(SECOND);
    const queuedAt = Date.now();
    const workflow = await bench.servers.temporal.client(member.app.temporalNamespace).workflow.start('waiting', {
      taskQueue: member.app.name,
      workflowId: randomUUID(),
      workflowExecutionTimeout: '5m',
    });
    const foundAt = await shownAt(bench, member, 'BacklogStalled', ({ findings }) =>
      findings.some(({ rule }) => rule === 'BacklogStalled'),
    ).finally(() => workflow.terminate());
    return foundAt - queuedAt;
  });
  bench.report.add({
    what: 'A task waits on a silent Ready pod, to `BacklogStalled`',
    figure: spread(delays),
    target: 'at most 60 s',
    met: worst(delays) <= MINUTE,
  });
}

/** It has worked through a workflow a second for a while. Gives the time from the freeze to the first warning. */
async function freezeAtWork(bench: Bench, member: Member): Promise<number> {
  const { workflow } = bench.servers.temporal.client(member.app.temporalNamespace);
  const options = { taskQueue: member.app.name, workflowExecutionTimeout: '2m' } as const;
  member.current.poller.work = new Work(null);
  const traffic = setInterval(() => {
    workflow.start('order', { ...options, workflowId: randomUUID() }).catch(() => {});
  }, SECOND);
  try {
    await sleep(defaultSettings.pollIntervalMs);
    member.current.poller.freeze();
    const frozenAt = Date.now();
    const warnedAt = await shownAt(
      bench,
      member,
      'a stalled badge and its warning',
      ({ findings, versions }) =>
        findings.some(({ rule, buildId }) => rule === 'BacklogStalled' && buildId === member.current.buildId) &&
        versions.some(({ taskQueues }) => taskQueues.some(({ state }) => state === 'stalled')),
    );
    return warnedAt - frozenAt;
  } finally {
    clearInterval(traffic);
  }
}

export async function frozenUnderTraffic(bench: Bench): Promise<void> {
  let delays: number[] = [];
  const load = await measureLoad(bench.servers, async () => {
    delays = await staggered(bench.fleet.takeSome(), (member) => freezeAtWork(bench, member));
  });
  bench.report.add({
    what: 'The only worker freezes under traffic, to a warning',
    figure: spread(delays),
    target: 'at most 60 s',
    met: worst(delays) <= MINUTE,
  });
  bench.report.add({
    what: 'Calls a second to the busiest Temporal namespace meanwhile',
    figure: load.text,
    target: budgetText,
    met: load.withinBudget,
  });
}
