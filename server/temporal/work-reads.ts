import { DAY, HOUR, MINUTE } from '@/lib/format/time';
import type { FailingRun, Failure, Reading, SampledRun, Tally, WorkReading } from '@/lib/observation';
import { cutLongText } from '@/lib/observation/limits';
import { FEWEST_FAILED, FEWEST_RUNS } from '@/lib/work/evidence';
import { totalOf } from '@/lib/work/figures';
import { FAILED, instant, runsOf } from '@/lib/work/queries';
import type { WorkRequest } from '@/lib/work/stretch';
import { toProblem } from './errors';
import { closingFailureIn, type HistoryEvent, lastEvents, taskFailureIn } from './run-reads';
import { type Calls, sampleRunning, toFailingRun } from './running-reads';
import { listRuns, tally } from './visibility-reads';

/** Of each build and kind, this many failing runs are asked why. */
const EXAMPLES = 5;
/** "Lately" is the shortest of these that holds enough runs. */
const LATELY_MS = [2 * MINUTE, 10 * MINUTE, HOUR] as const;

/** What changes slowly is kept from the last reading. */
async function unlessYoung<T extends Reading>(
  known: T | null | undefined,
  ageMs: number,
  read: () => Promise<T>,
): Promise<T> {
  return known && Date.now() - known.readAt < ageMs ? known : read();
}

function latelyMs(tallies: Tally[]): number {
  const perMs = Math.max(0, ...tallies.map((each) => totalOf(each) / Math.max(1, each.readAt - each.fromAt)));
  return LATELY_MS.find((ms) => perMs * ms >= FEWEST_RUNS) ?? HOUR;
}

/** One reading of a deployment's work. It makes a bounded number of calls, whatever the traffic. */
class WorkRead {
  private readonly now = Date.now();
  private readonly explained: Map<string, Failure | null>;

  constructor(
    private readonly calls: Calls,
    private readonly deployment: string,
    private readonly request: WorkRequest,
    private readonly previous: WorkReading | null,
  ) {
    const stalls = previous?.running?.flatMap(({ stall }) => (stall?.kind === 'workflowTasks' ? stall : [])) ?? [];
    const runs = [...stalls, ...(previous?.failed.flatMap((each) => each.runs) ?? [])];
    this.explained = new Map(runs.map(({ runId, failure }) => [runId, failure]));
  }

  async read(): Promise<WorkReading> {
    const started: Tally[] = [];
    for (const buildId of this.request.builds) started.push(await this.started(buildId));
    const lastHour = await this.lastHour();
    const { running, runningProblem } = await this.running(started);

    const hasStalls = (running?.filter(({ stall }) => stall).length ?? 0) >= FEWEST_FAILED;
    const lately: Tally[] = [];
    const failed: WorkReading['failed'] = [];
    for (const own of started.filter((each) => this.request.isSuspect || hasStalls || each.failed > 0)) {
      const recent = await this.lately(own, lastHour?.buildId === own.buildId ? [lastHour] : []);
      lately.push(recent);
      if (Math.max(own.failed, recent.failed) >= FEWEST_FAILED) failed.push(await this.failed(own, recent));
    }
    const past = hasStalls || failed.length > 0 ? await this.past(lately) : (this.previous?.past ?? null);
    const readAt = started[0]?.readAt ?? this.now;
    return cutLongText({ readAt, started, lastHour, lately, past, running, runningProblem, failed });
  }

  private count(buildId: string | null, fromAt: number, condition: string): Promise<Tally> {
    return tally(this.calls.call, { deployment: this.deployment, buildId }, fromAt, condition);
  }

  /** By start, so that the runs of both builds have had the same time to fail. */
  private started(buildId: string): Promise<Tally> {
    const { stretch } = this.request;
    const fromAt = stretch?.sinceAt ?? this.now - HOUR;
    const isAside = stretch !== null && buildId !== stretch.buildId && buildId !== stretch.against;
    const known = this.previous?.started.find((each) => isAside && each.buildId === buildId && each.fromAt === fromAt);
    return unlessYoung(known, MINUTE, () => this.count(buildId, fromAt, `StartTime >= ${instant(fromAt)}`));
  }

  private async lastHour(): Promise<Tally | null> {
    const { stretch } = this.request;
    if (!stretch?.promotedAt) return null;
    const fromAt = stretch.promotedAt - HOUR;
    const known = this.previous?.lastHour?.fromAt === fromAt ? this.previous.lastHour : null;
    return unlessYoung(known, MINUTE / 2, () => this.count(stretch.against, fromAt, `StartTime >= ${instant(fromAt)}`));
  }

  private async running(started: Tally[]): Promise<Pick<WorkReading, 'running' | 'runningProblem'>> {
    let running: SampledRun[];
    try {
      running = await sampleRunning(this.calls, this.deployment, this.request.queues, started);
    } catch (error) {
      const { kind, detail } = toProblem(error, this.now);
      // A passing fault leaves the last reading in place, and one that lasts costs only this figure.
      if (this.previous && (kind === 'rate-limited' || kind === 'timeout')) throw error;
      return { running: null, runningProblem: detail };
    }
    for (const buildId of this.request.builds) {
      const stuck = running.flatMap((run) =>
        run.buildId === buildId && run.stall?.kind === 'workflowTasks' ? run.stall : [],
      );
      await this.explain(stuck, taskFailureIn);
    }
    return { running, runningProblem: null };
  }

  /** By close too, since older runs fail as well. */
  private async lately(started: Tally, others: Tally[]): Promise<Tally> {
    const { buildId } = started;
    const fromAt = this.now - latelyMs([started, ...others]);
    // All the work of a build this new is in the count that we have.
    if (buildId === this.request.stretch?.buildId && started.fromAt > this.now - LATELY_MS[0]) return started;
    const known = this.previous?.lately.find(
      (each) => each.buildId === buildId && each.failed >= FEWEST_FAILED === started.failed >= FEWEST_FAILED,
    );
    const condition = `(StartTime >= ${instant(fromAt)} OR CloseTime >= ${instant(fromAt)})`;
    return unlessYoung(this.request.stretch && known, MINUTE / 4, () => this.count(buildId, fromAt, condition));
  }

  private failed(started: Tally, lately: Tally): Promise<WorkReading['failed'][number]> {
    const buildId = started.buildId ?? '';
    const known = this.previous?.failed.find((each) => each.buildId === buildId && each.runs.length > 0);
    return unlessYoung(known, MINUTE, async () => {
      const since = `CloseTime >= ${instant(Math.min(started.fromAt, lately.fromAt))}`;
      const query = runsOf({ deployment: this.deployment, buildId }, FAILED, since);
      const runs = (await listRuns(this.calls.call, query, EXAMPLES)).map(toFailingRun);
      await this.explain(runs, closingFailureIn);
      return { readAt: this.now, buildId, runs };
    });
  }

  private past(lately: Tally[]): Promise<Tally> {
    const untilAt = Math.min(this.request.stretch?.sinceAt ?? this.now, ...lately.map(({ fromAt }) => fromAt));
    const fromAt = untilAt - DAY;
    const condition = `CloseTime >= ${instant(fromAt)} AND CloseTime < ${instant(untilAt)}`;
    const { past } = this.previous ?? {};
    const known = past && totalOf(past) >= FEWEST_RUNS ? past : null;
    return unlessYoung(known, 10 * MINUTE, () => this.count(null, fromAt, condition));
  }

  /** The counts stand even when we may not read histories. */
  private async explain(runs: FailingRun[], failureIn: (events: HistoryEvent[]) => Failure | null): Promise<void> {
    const { historyCall } = this.calls;
    if (!historyCall) return;
    const explain = async (run: FailingRun): Promise<void> => {
      run.failure = this.explained.get(run.runId) ?? (await lastEvents(historyCall, run).then(failureIn, () => null));
    };
    await Promise.all(runs.slice(0, EXAMPLES).map(explain));
  }
}

export function readWork(
  calls: Calls,
  deployment: string,
  request: WorkRequest,
  previous: WorkReading | null,
): Promise<WorkReading> {
  return new WorkRead(calls, deployment, request, previous).read();
}
