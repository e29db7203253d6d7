import type { QueueReading } from '../observation';
import { temporalName } from '../observation/ref';
import type { QueueVerdict } from './badge';
import type { Context, VersionFacts } from './scene';

/** The other deployment that gets every new task of the queue, if one does. */
function takerOf({ ref }: Context, reading: QueueReading | null): string | null {
  const { current, ramping } = reading?.routing ?? {};
  const own = temporalName(ref);
  return current && current.deploymentName !== own && ramping?.deploymentName !== own ? current.deploymentName : null;
}

/** Nobody misses the workers of a queue that goes to another deployment, until a task waits for this very build. */
export function withRouting(context: Context, version: VersionFacts, queue: QueueVerdict): QueueVerdict {
  const taker = version.phase === 'current' ? takerOf(context, queue.reading) : null;
  if (!taker || (queue.backlog?.count ?? 0) > 0) return queue;
  return { ...queue, state: 'routed-elsewhere', health: 'idle', reason: `routed to ${taker}`, silence: null };
}
