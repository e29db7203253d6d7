import type { TemporalServer } from '../../lab/servers/temporal';

export const PROPAGATING = 1;

/**
 * On a starved machine, Temporal 1.31 can lose the signal that a routing change has reached the queues, and then says
 * for ever that it has not. The dashboard warns of that, so the fleet would never be healthy. This sends it again.
 */
export async function completePropagation(
  temporal: TemporalServer,
  { namespace, deploymentName }: { namespace: string; deploymentName: string },
  buildIds: string[],
  lastRevision: number,
): Promise<void> {
  const workflowExecution = { workflowId: `temporal-sys-worker-deployment:${deploymentName}` };
  const metadata = { encoding: Buffer.from('json/protobuf') };
  for (let revisionNumber = 1; revisionNumber <= lastRevision; revisionNumber++) {
    for (const buildId of buildIds) {
      const input = { payloads: [{ metadata, data: Buffer.from(JSON.stringify({ revisionNumber, buildId })) }] };
      await temporal.call((api) =>
        api.signalWorkflowExecution({ namespace, workflowExecution, signalName: 'propagation-complete', input }),
      );
    }
  }
}
