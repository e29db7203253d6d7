import type { DeploymentSummary, Fleet, StreamEvent } from '@/lib/views';

/** About what a socket buffers before it asks us to wait. */
const SUMMARIES_A_PIECE = 25;

const encoder = new TextEncoder();
// Views are never changed, so all who are sent the same object share its encoding.
const frames = new WeakMap<object, Uint8Array>();
const summaries = new WeakMap<DeploymentSummary, string>();

function jsonOf(summary: DeploymentSummary): string {
  const json = summaries.get(summary) ?? JSON.stringify(summary);
  summaries.set(summary, json);
  return json;
}

/** Megabytes, and different for each viewer who opens it. So it is put together only as fast as it is read. */
function* fleetPieces({ deployments, ...rest }: Fleet): Generator<string> {
  yield `event: fleet\ndata: ${JSON.stringify({ ...rest, deployments: [] }).slice(0, -']}'.length)}`;
  for (let start = 0; start < deployments.length; start += SUMMARIES_A_PIECE) {
    const piece = deployments.slice(start, start + SUMMARIES_A_PIECE).map(jsonOf);
    yield `${start > 0 ? ',' : ''}${piece.join(',')}`;
  }
  yield ']}\n\n';
}

/** A server-sent event, in the pieces to write. Text is small, and bytes may be shared with other viewers. */
export function* piecesOf({ type, data }: StreamEvent): Generator<string | Uint8Array> {
  if (type === 'fleet') yield* fleetPieces(data);
  else if (type === 'summary') yield `event: summary\ndata: ${jsonOf(data)}\n\n`;
  else {
    const frame = frames.get(data) ?? encoder.encode(`event: ${type}\ndata: ${JSON.stringify(data)}\n\n`);
    frames.set(data, frame);
    yield frame;
  }
}
