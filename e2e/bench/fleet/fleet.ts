import { Connection } from '@temporalio/client';
import PQueue from 'p-queue';
import { Manager } from '../../lab/controller/manager';
import { progress } from '../report';
import { type Servers, temporalNamespaces } from '../servers';
import { Member, TEAMS } from './member';
import { availableStatus, create, createNamespace, createRunningPod, podManifest } from './objects';

const REGISTERING_AT_ONCE = 15;
const WRITING_AT_ONCE = 8;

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
  private taken = 0;
  private readonly polls: Connection;

  constructor(
    private readonly servers: Servers,
    private readonly namespaces = temporalNamespaces,
  ) {
    this.polls = Connection.lazy({ address: servers.temporal.address, interceptors: [] });
  }

  /** The namespaces, and a controller that looks alive. */
  async prepare(): Promise<void> {
    const { kube } = this.servers;
    const { deployment } = new Manager(kube);
    await forRange(0, TEAMS, WRITING_AT_ONCE, (team) => createNamespace(kube, `team-${team}`));
    await createNamespace(kube, deployment.metadata.namespace ?? '');
    await kube.setStatus(await create(kube, deployment), availableStatus());
    await createRunningPod(kube, deployment, `${deployment.metadata.name}-0`);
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

  async addUnrelatedPods(count: number): Promise<void> {
    await forRange(0, count, WRITING_AT_ONCE, (index) => {
      const template = {
        metadata: { labels: { 'app.kubernetes.io/name': `web-${index % 200}` } },
        spec: { containers: [{ name: 'web', image: 'registry.example/web:1.0.0' }] },
      };
      return create(this.servers.kube, podManifest(`team-${index % TEAMS}`, `web-${index}`, template));
    });
    progress(`${count} unrelated pods are in Kubernetes`);
  }

  /** A healthy deployment that no other scenario will touch. */
  take(): Member {
    const member = this.members[this.taken++];
    if (!member) throw new Error('The fleet is too small for these scenarios');
    return member;
  }

  /** One in each Temporal namespace, or fewer from a small fleet. */
  takeSome(): Member[] {
    return Array.from({ length: Math.min(5, Math.ceil(this.size / 20)) }, () => this.take());
  }

  untouched(): Member[] {
    return this.members.slice(this.taken);
  }
}
