import { createReadStream } from 'node:fs';
import { LONGEST_LINE_BYTES } from './format';

const NEWLINE = 10;

function checkLength(bytes: number): void {
  if (bytes > LONGEST_LINE_BYTES) throw new Error(`it is longer than the limit of ${LONGEST_LINE_BYTES / 2 ** 20} MB`);
}

/** Unlike `readline`, never holds more than the limit of one line. `ended` is false for a last line with no newline. */
export async function* linesOf(path: string): AsyncGenerator<{ text: string; ended: boolean }> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of createReadStream(path)) {
    rest = Buffer.concat([rest, chunk]);
    for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
      checkLength(end);
      yield { text: rest.toString('utf8', 0, end).trim(), ended: true };
      rest = rest.subarray(end + 1);
    }
    checkLength(rest.length);
  }
  yield { text: rest.toString().trim(), ended: false };
}
