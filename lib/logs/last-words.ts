import { clip } from '../format/text';
import { maskSecrets } from './mask';
import { tellingLine } from './telling-line';

/** What is kept of a run that has ended. */
export interface LastWords {
  quote: string | null;
  terminationMessage: string[];
  lines: string[];
}

/** Enough to reach the top of a long stack trace. */
export const TAIL_LINES = 200;
const LINE_LETTERS = 300;
const LOG = { lines: 30, letters: 2400 };
const MESSAGE = { lines: 10, letters: 600 };
/** No pattern looks further into a line. */
const SCANNED_LETTERS = 16_384;
/** Kept with a telling line that the end of the log is too far from. */
const CONTEXT_LINES = 4;

const escapeSequences = /\p{Cc}(?<![\t\r])(?:\[[\d;:?]*[a-zA-Z]|\][^\p{Cc}]*\p{Cc}\\?)/gu;
const controls = /(?!\t)[\p{Cc}\p{Bidi_Control}\u2028\u2029\ufeff]/gu;

function plain(text: string): string {
  return text.replace(escapeSequences, '').replace(controls, '');
}

/** As a terminal would show them: a carriage return starts its line again. */
function linesOf(text: string): string[] {
  if (text.trim() === '') return [];
  return text
    .trimEnd()
    .split('\n')
    .slice(-TAIL_LINES)
    .map((line) => line.trimEnd())
    .map((line) => plain(line.slice(line.lastIndexOf('\r') + 1).slice(0, SCANNED_LETTERS)));
}

/** Masked first, because a cut can hide what marks a secret. */
function toKept(line: string): string {
  const letters = [...maskSecrets(line).slice(0, 2 * LINE_LETTERS + 2)];
  return letters.length > LINE_LETTERS ? `${letters.slice(0, LINE_LETTERS - 1).join('')}…` : letters.join('');
}

function endOf(lines: string[], most: typeof LOG): string[] {
  const kept: string[] = [];
  let room = most.letters;
  for (const line of lines.slice(-most.lines).reverse().map(toKept)) {
    room -= line.length;
    if (room < 0) break;
    kept.unshift(line);
  }
  return kept;
}

function excerpt(lines: string[], tellingAt: number | undefined): string[] {
  const end = endOf(lines, LOG);
  if (tellingAt === undefined || tellingAt >= lines.length - end.length) return end;
  const head = lines.slice(tellingAt, tellingAt + 1 + CONTEXT_LINES).map(toKept);
  const rest = lines.slice(tellingAt + head.length);
  const tail = endOf(rest, { lines: LOG.lines - head.length - 1, letters: LOG.letters - head.join('').length - 1 });
  return [...head, ...(tail.length < rest.length ? ['…'] : []), ...tail];
}

export function lastWords(log: string, terminationMessage: string, wasKilled: boolean): LastWords {
  const lines = linesOf(log);
  const told = linesOf(terminationMessage);
  // Under `terminationMessagePolicy: FallbackToLogsOnError` the message is the end of the log again.
  const message = told.at(-1) === lines.at(-1) ? [] : told;
  const logged = tellingLine(lines, wasKilled);
  const telling = tellingLine(message, wasKilled) ?? logged;
  // A line of JSON can hold escaped control characters.
  const quote = telling && clip(maskSecrets(plain(telling.text.replace(/\s+/g, ' '))), LINE_LETTERS);
  return { quote: quote || null, terminationMessage: endOf(message, MESSAGE), lines: excerpt(lines, logged?.index) };
}

const numbers = /(\b(?:status|code|errno|error|sqlstate)\W{1,3}\d\w*)|[\da-f]*\d[\da-fx]*/gi;

/** Times, ports and addresses differ from run to run while the cause stays. Error codes do not. */
export function saysTheSame(a: string | null, b: string | null): boolean {
  const shape = (quote: string | null): string | undefined => quote?.replace(numbers, '$1#');
  return shape(a) === shape(b);
}
