import type { QueueRef, TemporalStatus, UnservedQueue } from '@/lib/observation';
import type { Settings } from '@/lib/settings/settings';
import type { Demand } from './budget';
import type { Call } from './client';
import { QueueSurvey, type Surroundings } from './queue-survey';
import { Refresher } from './refresher';

/** One credential's way into the namespace. */
export interface Member {
  call: Call;
  intervalMs(): number;
  surroundings(): Surroundings;
  /** Whether one of its deployments reads the queue. */
  judges(queue: QueueRef): boolean;
}

/** Keeps surveying one Temporal namespace, once for all the credentials that lead there. */
export class UnservedQueues {
  private readonly members: Member[] = [];
  private readonly survey: QueueSurvey;
  private readonly refresher: Refresher<UnservedQueue[]>;

  constructor(settings: Settings) {
    this.survey = new QueueSurvey(settings);
    this.refresher = new Refresher({
      read: ({ previous }) => this.read(previous ?? []),
      intervalMs: () => this.members[0]?.intervalMs() ?? settings.pollIntervalMs,
      onResult: ({ hasFailed }) => {
        // Another credential may be allowed more.
        if (hasFailed) this.members.push(...this.members.splice(0, 1));
      },
    });
  }

  join(member: Member): void {
    if (!this.members.includes(member)) this.members.push(member);
    this.refresher.want('members', { pace: 'normal', serving: false });
  }

  leave(member: Member): void {
    if (this.members.includes(member)) this.members.splice(this.members.indexOf(member), 1);
    if (this.members.length === 0) this.refresher.drop('members');
  }

  /** Only the member that asks tells of the answer, so that it is told once. */
  status(member: Member): Pick<TemporalStatus, 'unserved'> {
    if (member !== this.members[0]) return {};
    const { problem, value } = this.refresher;
    if (problem) return { unserved: { state: 'failed', queues: [] } };
    // A deployment may have claimed a queue since the last round, as it does just after a start.
    const queues = value?.filter((queue) => !this.members.some((each) => each.judges(queue))) ?? [];
    return { unserved: { state: value ? 'read' : 'loading', queues } };
  }

  demand(member: Member): Demand {
    return { leftovers: member === this.members[0] ? this.survey.cost : 0 };
  }

  private surroundings(): Surroundings {
    const all = this.members.map((member) => member.surroundings());
    return {
      judged: all.flatMap(({ judged }) => judged),
      heartbeats: all.flatMap(({ heartbeats }) => heartbeats),
      activities: all.flatMap(({ activities }) => activities),
    };
  }

  private async read(previous: UnservedQueue[]): Promise<UnservedQueue[]> {
    const [asking] = this.members;
    return asking ? this.survey.read(asking.call, this.surroundings(), previous) : previous;
  }
}
