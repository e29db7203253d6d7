import { randomUUID } from 'node:crypto';
import PQueue from 'p-queue';
import { inChunks } from '@/server/store/batches';
import { collectionPath, type Kube, type KubeObject, kubeTime } from '../../lab/servers/kube';

/** etcd's limit for one transaction. */
const MOST_OPERATIONS = 128;
const WRITING_AT_ONCE = 8;

function base64(text: string): string {
  return Buffer.from(text).toString('base64');
}

function keyOf({ apiVersion, kind, metadata }: KubeObject): string {
  const group = apiVersion.includes('.') ? `${apiVersion.split('/')[0]}/` : '';
  return base64(`/registry/${group}${kind.toLowerCase()}s/${metadata.namespace}/${metadata.name}`);
}

/** With what the API server would add to a new object. */
export function created(object: KubeObject, at: number): KubeObject {
  const added = { uid: randomUUID(), generation: 1, creationTimestamp: kubeTime(at) };
  return { ...object, metadata: { ...object.metadata, ...added } };
}

/**
 * Writes objects where the API server keeps them, as the restore of a backup does. That takes a fraction of the time of
 * its own writes, and lets an object be old. The API server lists, watches and patches them like any other.
 */
export class Etcd {
  private readonly managedFields = new Map<string, unknown>();

  constructor(
    private readonly url: string,
    private readonly kube: Kube,
  ) {}

  async put(objects: KubeObject[], isWatched = false): Promise<void> {
    for (const object of objects) if (!this.managedFields.has(object.kind)) await this.learnManagedFields(object);
    const puts = objects.map((object) => {
      const metadata = { ...object.metadata, managedFields: this.managedFields.get(object.kind) };
      return { requestPut: { key: keyOf(object), value: base64(JSON.stringify({ ...object, metadata })) } };
    });
    await this.transact(puts, isWatched);
  }

  async delete(objects: KubeObject[]): Promise<void> {
    await this.transact(
      objects.map((object) => ({ requestDeleteRange: { key: keyOf(object) } })),
      true,
    );
  }

  /** They are much of what a client has to parse. */
  private async learnManagedFields(object: KubeObject): Promise<void> {
    const sample = { ...object, metadata: { ...object.metadata, name: 'sample' } };
    const { metadata } = await this.kube.request('POST', `${collectionPath(object)}?dryRun=All`, sample);
    this.managedFields.set(object.kind, metadata.managedFields);
  }

  /** A watch that resumes from a revision misses the rest of it, so each write that is watched gets its own. */
  private async transact(operations: object[], isWatched: boolean): Promise<void> {
    const send = async (success: object[]): Promise<void> => {
      const response = await fetch(`${this.url}/v3/kv/txn`, { method: 'POST', body: JSON.stringify({ success }) });
      const reply = await response.text();
      if (!response.ok) throw new Error(`etcd refused a write: ${response.status} ${reply}`);
    };
    const transactions = inChunks(operations, isWatched ? 1 : MOST_OPERATIONS);
    await new PQueue({ concurrency: WRITING_AT_ONCE }).addAll([...transactions].map((each) => () => send(each)));
  }
}
