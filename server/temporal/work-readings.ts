import type { Pace, ReadPlan } from '@/lib/assess/plan';
import type { WorkPlan } from '@/lib/assess/plan-work';
import { MINUTE, SECOND } from '@/lib/format/time';
import type { FailingQueues, TemporalFacts, WorkReading } from '@/lib/observation';
import type { Demand, Share } from './budget';
import type { Call } from './client';
import type { Feature } from './features';
import type { PacedPlan } from './paced-plan';
import { type OnResult, RefresherSet } from './refresher-set';
import { Turns } from './turns';
import { ReportedProblems, readFailingQueues } from './visibility-reads';
import { readWork } from './work-reads';

/** For each pace: the poll intervals between readings, and how long their calls let others go first. */
const paces = {
  urgent: { intervals: 0.5, slackMs: 0, share: 'rollouts' },
  normal: { intervals: 2, slackMs: 5 * SECOND, share: 'failures' },
  rare: { intervals: 20, slackMs: 15 * SECOND, share: 'rest' },
} as const;
/** The visibility calls of a reading when nothing fails. */
const CALLS_PER_READING = 5;
/** Descriptions share their budget with the reads of task queues, which must not wait for them. */
const DESCRIBE_SLACK_MS = 5 * SECOND;
const SURVEY_INTERVALS = 2;

interface WorkReadingsOptions {
  call(slackMs: number, feature: Feature): Call;
  intervalMs(share: Share, intervals: number): number;
  /** The same for a question to the whole namespace. */
  surveyMs(intervals: number): number;
  failureText: boolean;
  onResult: OnResult;
}

function ownOf({ names }: FailingQueues, { queues }: ReadPlan): FailingQueues {
  return { names: names?.filter((name) => queues.some((queue) => queue.name === name)).sort() ?? null };
}

/** Reads each deployment's work, and asks the whole namespace which of them deserve a closer look. */
export class WorkReadings {
  private readonly work: RefresherSet<WorkReading>;
  private readonly survey: RefresherSet<FailingQueues>;
  private readonly reported = new ReportedProblems();
  private readonly plans = new Map<string, WorkPlan>();
  private readonly turns = new Turns((name) => this.plans.get(name)?.pace ?? 'rare');
  /** The deployments that are read at each pace. */
  private readonly paced: Record<Pace, Set<string>> = { urgent: new Set(), normal: new Set(), rare: new Set() };
  /** The visibility calls of each deployment's last reading. Failing work takes up to three times as many. */
  private readonly costs = new Map<string, number>();

  constructor(private readonly options: WorkReadingsOptions) {
    const { call, onResult } = options;
    this.work = new RefresherSet<WorkReading>(
      {
        what: "a deployment's workflows",
        intervalMs: () => this.intervalAt('normal'),
        intervalAt: (pace) => this.intervalAt(pace),
        wanted: ({ work }, name) =>
          work
            ? [
                {
                  key: name,
                  pace: work.pace,
                  serving: true,
                  trigger: JSON.stringify([work.stretch?.sinceAt, work.stretch?.promotedAt, work.builds, work.queues]),
                  read: ({ previous }) =>
                    this.turns.take(name, () => this.read(name, this.plans.get(name) ?? work, previous)),
                },
              ]
            : [],
        repeats: () => false,
      },
      onResult,
    );

    const surveyMs = (): number => options.surveyMs(SURVEY_INTERVALS);
    this.survey = new RefresherSet<FailingQueues>(
      {
        what: 'failing workflows',
        intervalMs: surveyMs,
        wanted: () => [
          {
            key: 'namespace',
            pace: 'normal',
            serving: true,
            read: () => {
              const sinceAt = Date.now() - Math.max(2 * MINUTE, 2 * surveyMs());
              return this.reported.ask((isKnown) =>
                readFailingQueues(call(0, isKnown ? 'reported problems' : 'failed workflows'), sinceAt, isKnown),
              );
            },
          },
        ],
        repeats: (before, after, plan) => JSON.stringify(ownOf(before, plan)) === JSON.stringify(ownOf(after, plan)),
      },
      onResult,
    );
  }

  follow(name: string, plan: PacedPlan | null): void {
    const before = this.plans.get(name);
    if (before) this.paced[before.pace].delete(name);
    if (plan?.work) {
      this.plans.set(name, plan.work);
      this.paced[plan.work.pace].add(name);
    } else {
      this.plans.delete(name);
      this.costs.delete(name);
    }
    if (before?.pace !== plan?.work?.pace) this.turns.admit();
    this.survey.follow(name, plan?.queues.some(({ serving }) => serving) ? plan : null);
    this.work.follow(name, plan);
  }

  facts(name: string, plan: ReadPlan | undefined): Pick<TemporalFacts, 'work' | 'failingQueues'> {
    const [[work], [survey]] = [this.work.of(name), this.survey.of(name)];
    const failing = survey?.problem ? { names: null } : survey?.value;
    // The last reading was timed for its own pace, and stays good while the first one at a faster pace is under way.
    const intervalMs = Math.max(
      this.intervalAt(plan?.work?.pace ?? 'rare'),
      work?.problem ? 0 : (work?.lastIntervalMs ?? 0),
    );
    return {
      work: { intervalMs, problem: work?.problem ?? null, reading: work?.value ?? null },
      ...(failing && plan && { failingQueues: ownOf(failing, plan) }),
    };
  }

  demand(): Demand {
    const { urgent, normal, rare } = this.paced;
    const callsOf = (names: Set<string>): number => {
      let calls = 0;
      for (const name of names) calls += this.costs.get(name) ?? CALLS_PER_READING;
      return calls;
    };
    return { rollouts: callsOf(urgent), failures: callsOf(normal), rest: rare.size * CALLS_PER_READING };
  }

  private async read(name: string, plan: WorkPlan, previous: WorkReading | null): Promise<WorkReading> {
    const { call, failureText } = this.options;
    // All its visibility calls keep one place in the queue, so that both builds are counted at about one time.
    const dueAt = Date.now() + paces[plan.pace].slackMs;
    let cost = 0;
    const inTurn =
      (feature: Feature): Call =>
      (bucket, request) => {
        if (bucket !== 'visibility') return call(DESCRIBE_SLACK_MS, feature)(bucket, request);
        cost++;
        return call(dueAt - Date.now(), feature)(bucket, request);
      };
    const calls = {
      call: inTurn('workflows by version'),
      reportedCall: inTurn('reported problems'),
      historyCall: failureText ? inTurn('workflow failures') : null,
      reported: this.reported,
    };
    const reading = await readWork(calls, name, plan, previous);
    if (this.paced[plan.pace].has(name)) this.costs.set(name, cost);
    return reading;
  }

  private intervalAt(pace: Pace): number {
    return this.options.intervalMs(paces[pace].share, paces[pace].intervals);
  }
}
