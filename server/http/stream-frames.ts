import type { DeploymentSummary, Fleet, StreamEvent } from '@/lib/views';

const encoder = new TextEncoder();
// Views are never changed, so all who are sent the same object share its encoding.
const frames = new WeakMap<object, Uint8Array>();
const summaries = new WeakMap<DeploymentSummary, Uint8Array>();

/** With a comma before it. */
function listed(summary: DeploymentSummary): Uint8Array {
  const bytes = summaries.get(summary) ?? encoder.encode(`,${JSON.stringify(summary)}`);
  summaries.set(summary, bytes);
  return bytes;
}

/** Megabytes, and different for each viewer who opens it. So it is never put together: its rows are shared. */
function* fleetPieces({ deployments, ...rest }: Fleet): Generator<string | Uint8Array> {
  yield `event: fleet\ndata: ${JSON.stringify({ ...rest, deployments: [] }).slice(0, -']}'.length)}`;
  for (const [index, summary] of deployments.entries()) yield index > 0 ? listed(summary) : listed(summary).subarray(1);
  yield ']}\n\n';
}

/** A server-sent event, in the pieces to write. Text is small, and bytes may be shared with other viewers. */
export function* piecesOf({ type, data }: StreamEvent): Generator<string | Uint8Array> {
  if (type === 'fleet') yield* fleetPieces(data);
  else if (type === 'summary') yield* ['event: summary\ndata: ', listed(data).subarray(1), '\n\n'];
  else {
    const frame = frames.get(data) ?? encoder.encode(`event: ${type}\ndata: ${JSON.stringify(data)}\n\n`);
    frames.set(data, frame);
    yield frame;
  }
}
