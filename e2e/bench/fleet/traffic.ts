import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@/lib/format/text';
import { MINUTE, SECOND } from '@/lib/format/time';
import type { Servers } from '../servers';
import type { Fleet } from './fleet';
import type { Member } from './member';

const HEARTBEAT_EVERY_S = MINUTE / SECOND;
/** Enough for every reading of work to find some, and little enough for Temporal to leave the cores to Rollcall. */
const RUN_EVERY_S = { atRest: 120, ramping: 4 };

/** Starts workflows on the members that no scenario has taken, and sends the heartbeats of every worker that lives. */
export class Traffic {
  private readonly counts = { runs: 0, heartbeats: 0, failed: 0 };
  private lastError = '';
  private isStopped = false;

  constructor(
    private readonly servers: Servers,
    private readonly fleet: Fleet,
  ) {
    void this.keepGoing();
  }

  /** Shows whether Temporal took the traffic that the figures claim. */
  get summary(): string {
    const { runs, heartbeats, failed } = this.counts;
    const failures = failed > 0 ? `; ${failed} calls failed, the last with: ${this.lastError}` : '';
    return `${runs} workflows started and ${heartbeats} heartbeats sent${failures}`;
  }

  stop(): void {
    this.isStopped = true;
  }

  private async keepGoing(): Promise<void> {
    for (let second = 0; !this.isStopped; second++) {
      const isDue = ({ index }: Member, everyS: number): boolean => (index + second) % everyS === 0;
      for (const member of this.fleet.atWork()) {
        if (isDue(member, HEARTBEAT_EVERY_S)) this.count('heartbeats', this.beat(member));
        const everyS = RUN_EVERY_S[member.isRamping ? 'ramping' : 'atRest'];
        if (!member.isTaken && isDue(member, everyS)) this.count('runs', this.run(member));
      }
      await sleep(SECOND);
    }
  }

  private async beat({ app, current, draining }: Member): Promise<number> {
    const workerHeartbeat = [current, draining].flatMap(({ poller }) => poller.heartbeat() ?? []);
    const request = { namespace: app.temporalNamespace, identity: 'bench', workerHeartbeat };
    await this.servers.temporal.call((api) => api.recordWorkerHeartbeat(request));
    return workerHeartbeat.length;
  }

  private async run({ app }: Member): Promise<number> {
    const { workflow } = this.servers.temporal.client(app.temporalNamespace);
    await workflow.start('order', { taskQueue: app.name, workflowId: randomUUID() });
    return 1;
  }

  private count(what: 'runs' | 'heartbeats', sending: Promise<number>): void {
    sending.then(
      (sent) => {
        this.counts[what] += sent;
      },
      (error: unknown) => {
        this.counts.failed++;
        this.lastError = messageOf(error);
      },
    );
  }
}
