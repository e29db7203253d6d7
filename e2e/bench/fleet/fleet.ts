import { Connection } from '@temporalio/client';
import PQueue from 'p-queue';
import { progress } from '../report';
import { type Servers, temporalNamespaces } from '../servers';
import { prepareCluster } from './cluster';
import { created } from './etcd';
import { Member } from './member';
import { TEAMS } from './names';
import { podManifest } from './objects';

const REGISTERING_AT_ONCE = 15;
const WRITING_AT_ONCE = 8;
/** One in about fifty, in every Temporal namespace by turns. */
const RAMPS = { first: 9, every: 51, percentage: 50 };

async function forRange(
  from: number,
  to: number,
  concurrency: number,
  work: (index: number) => Promise<unknown>,
): Promise<void> {
  const tasks = Array.from({ length: to - from }, (_, offset) => () => work(from + offset));
  await new PQueue({ concurrency }).addAll(tasks);
}

/** Grows first in Temporal, where the dashboard does not look, and then in Kubernetes. */
export class Fleet {
  readonly members: Member[] = [];
  /** How many are in Kubernetes, and since when. */
  size = 0;
  publishedAt = 0;
  private working = 0;
  private readonly polls: Connection;

  constructor(
    private readonly servers: Servers,
    private readonly namespaces = temporalNamespaces,
  ) {
    this.polls = Connection.lazy({ address: servers.temporal.address, interceptors: [] });
  }

  async prepare(): Promise<void> {
    await prepareCluster(this.servers.kube, this.servers.etcd);
  }

  async register(size: number): Promise<void> {
    await forRange(this.members.length, size, REGISTERING_AT_ONCE, async (index) => {
      const member = new Member(this.servers, this.polls, index, this.namespaces);
      this.members[index] = member;
      await member.register();
      if ((index + 1) % 50 === 0 || index + 1 === size) progress(`${index + 1} deployments are in Temporal`);
    });
  }

  async publish(size: number): Promise<void> {
    await forRange(this.size, size, WRITING_AT_ONCE, async (index) => this.members[index]?.publish());
    this.size = size;
    this.publishedAt = Date.now();
    progress(`${size} deployments are in Kubernetes`);
  }

  /** Puts the published members to work, and ramps a few. */
  async startWorking(): Promise<void> {
    await forRange(this.working, this.size, WRITING_AT_ONCE, async (index) => {
      await this.members[index]?.startWorking();
      if (index % RAMPS.every === RAMPS.first) await this.members[index]?.ramp(RAMPS.percentage);
    });
    this.working = this.size;
    progress(`${this.size} deployments are at work`);
  }

  atWork(): Member[] {
    return this.members.slice(0, this.working);
  }

  killWorkers(): void {
    for (const { current, draining } of this.members) for (const { poller } of [current, draining]) poller.kill();
  }

  async addUnrelatedPods(count: number): Promise<void> {
    const pods = Array.from({ length: count }, (_, index) => {
      const template = {
        metadata: { labels: { 'app.kubernetes.io/name': `web-${index % 200}` } },
        spec: { containers: [{ name: 'web', image: 'registry.example/web:1.0.0' }] },
      };
      return created(podManifest(`team-${index % TEAMS}`, `web-${index}`, template), Date.now());
    });
    await this.servers.etcd.put(pods);
    progress(`${count} unrelated pods are in Kubernetes`);
  }

  /** A healthy deployment that no other scenario will touch. It gets no more traffic. */
  take(): Member {
    const member = this.untouched().find(({ isRamping }) => !isRamping);
    if (!member) throw new Error('The fleet is too small for these scenarios');
    member.isTaken = true;
    return member;
  }

  /** One in each Temporal namespace, or fewer from a small fleet. */
  takeSome(): Member[] {
    return Array.from({ length: Math.min(5, Math.ceil(this.size / 20)) }, () => this.take());
  }

  untouched(): Member[] {
    return this.members.filter(({ isTaken }) => !isTaken);
  }
}
