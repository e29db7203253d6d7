import { setTimeout as sleep } from 'node:timers/promises';
import { Connection, isGrpcServiceError } from '@temporalio/client';
import { messageOf } from '@/lib/format/text';
import { SECOND } from '@/lib/format/time';
import type { Bench } from '../bench';
import type { Member } from '../fleet/member';

const READS_A_SECOND = 20;
const RESOURCE_EXHAUSTED = 8;

/** Like the controller, it works on a deployment in one place at a time, so it never stands in its own way. */
class StandIn {
  calls = 0;
  changes = 0;
  readonly refusals: string[] = [];
  readonly failures: string[] = [];
  private readonly busy = new Set<Member>();

  constructor(private readonly connection: Connection) {}

  async keepReading(members: Member[], until: number): Promise<void> {
    const reads: Promise<void>[] = [];
    const startedAt = Date.now();
    for (let turn = 0; Date.now() < until; turn++) {
      const member = members[turn % members.length];
      if (member && !this.busy.has(member)) {
        this.busy.add(member);
        reads.push(this.read(member).finally(() => this.busy.delete(member)));
      }
      await sleep(Math.max(0, startedAt + ((turn + 1) * SECOND) / READS_A_SECOND - Date.now()));
    }
    await Promise.all(reads);
  }

  /** Ramps the old build up and takes it off again. Each status write makes the dashboard read too. */
  async keepRouting(member: Member, until: number): Promise<void> {
    const { deploymentName, draining, current } = member;
    const names = { namespace: member.app.temporalNamespace, deploymentName, identity: 'bench' };
    while (Date.now() < until) {
      for (const percentage of [10, 50, 0]) {
        const buildId = percentage > 0 ? draining.buildId : '';
        await this.call((api) => api.setWorkerDeploymentRampingVersion({ ...names, buildId, percentage }));
        this.changes++;
        await this.read(member);
        await member.writeStatus(buildId || current.buildId);
        // Its own write wakes the controller for another pass.
        await this.read(member);
        await this.call((api) =>
          api.describeWorkerDeploymentVersion({
            namespace: names.namespace,
            deploymentVersion: { deploymentName, buildId: draining.buildId },
          }),
        );
        await sleep(2 * SECOND);
      }
    }
  }

  private read(member: Member): Promise<void> {
    const { app, deploymentName } = member;
    return this.call(async (api) => {
      member.description = await api.describeWorkerDeployment({ namespace: app.temporalNamespace, deploymentName });
    });
  }

  private async call(use: (api: Connection['workflowService']) => Promise<unknown>): Promise<void> {
    const { connection } = this;
    this.calls++;
    await connection
      .withDeadline(Date.now() + 20 * SECOND, () => use(connection.workflowService))
      .catch((error: unknown) => {
        const isRefusal = isGrpcServiceError(error) && error.code === RESOURCE_EXHAUSTED;
        (isRefusal ? this.refusals : this.failures).push(messageOf(error));
      });
  }
}

export async function controller({ servers, fleet, options, report }: Bench): Promise<void> {
  const routed = fleet.take();
  const neighbours = fleet.members.filter(
    (member) => member !== routed && member.app.temporalNamespace === routed.app.temporalNamespace,
  );
  // With no interceptors the client does not retry, which would hide refusals.
  const connection = Connection.lazy({ address: servers.temporal.address, interceptors: [] });
  for (const changesRouting of [false, true]) {
    const standIn = new StandIn(connection);
    const until = Date.now() + options.window;
    await Promise.all([standIn.keepReading(neighbours, until), changesRouting && standIn.keepRouting(routed, until)]);
    const { calls, changes, refusals, failures } = standIn;
    const reasons = [...new Set([...refusals, ...failures])].slice(0, 3).map((reason) => `; ${reason}`);
    report.add({
      what: `A stand-in controller at ${READS_A_SECOND} reads a second${changesRouting ? `, with ${changes} routing changes` : ''}`,
      figure: `${refusals.length} refused and ${failures.length} failed of ${calls} calls${reasons.join('')}`,
      target: 'never refused',
      met: refusals.length + failures.length === 0,
    });
  }
  await connection.close();
}
