import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import {
  type Alias,
  type Document,
  type ErrorCode,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml';
import { StartupError } from '../startup-error';

interface Reading {
  noun: string;
  /** The flag that names such a file. */
  flag: string;
  /** Every value is trimmed text or null, so that it reads the same as after a flag, quoted or not. */
  asText?: boolean;
  mostBytes?: number;
}

export interface YamlFile {
  value: unknown;
  /** "FILE, line N" of the entry at this path, or of the nearest one above it. */
  place(path: PropertyKey[]): string;
}

/** The library's default of 100 would refuse a file that merges one entry into many. */
const MOST_ALIASES = 10_000;

const unreadable: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EISDIR: 'is a folder',
  EACCES: 'may not be read by this user',
};

/** The library's messages for these quote no value. Others can quote the file, which may hold a credential. */
const quotesNothing: ErrorCode[] = [
  'BAD_INDENT',
  'BAD_SCALAR_START',
  'BLOCK_AS_IMPLICIT_KEY',
  'DUPLICATE_KEY',
  'MISSING_CHAR',
  'MULTILINE_IMPLICIT_KEY',
  'MULTIPLE_DOCS',
  'TAB_AS_INDENT',
];

/** Left by copying from a web page, and easy to overlook. */
const pasteFaults: [RegExp, string][] = [
  [/^```/m, 'a Markdown fence was copied with it'],
  [/(^ *|:)\u00a0/m, 'a no-break space stands for a space'],
];

/** By reading and not by its size, which a pipe does not have. */
function readAtMost(path: string, mostBytes: number): Buffer {
  const file = openSync(path, 'r');
  const bytes = Buffer.alloc(mostBytes);
  try {
    for (let length = 0; ; ) {
      const added = readSync(file, bytes, length, mostBytes - length, null);
      length += added;
      if (added === 0 || length === mostBytes) return bytes.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}

/** Completes "The file …". */
export function whyUnreadable(error: unknown): string {
  const { code = '' } = error as NodeJS.ErrnoException;
  return unreadable[code] ?? `cannot be read (${code})`;
}

export function decodeText(bytes: Buffer): string {
  // PowerShell's `>` writes UTF-16. The decoder drops a byte order mark.
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

function readText(path: string, { noun, flag, mostBytes }: Reading): string {
  let bytes: Buffer;
  try {
    bytes = mostBytes ? readAtMost(path, mostBytes + 1) : readFileSync(path);
  } catch (error) {
    throw new StartupError(`The ${noun} ${path} ${whyUnreadable(error)}. Name a readable file with ${flag}.`);
  }
  if (mostBytes && bytes.length > mostBytes) {
    throw new StartupError(`The ${noun} ${path} is over ${mostBytes / 2 ** 20} MB. Name the right file with ${flag}.`);
  }
  return decodeText(bytes);
}

type Fault = [offset: number | undefined, cause: string];

function syntaxFault({ pos, code, message }: YAMLError, text: string): Fault {
  const pasted = pasteFaults.find(([pattern]) => pattern.test(text));
  if (pasted) return [text.search(pasted[0]), pasted[1]];
  // What follows a semicolon is advice for programmers.
  return [pos[0], quotesNothing.includes(code) ? message.replace(/;.*/, '') : 'check its indentation and quotes'];
}

/** The library tells no position for these, and would quote an alias that has no anchor. */
function aliasFault({ message }: Error, document: Document): Fault {
  const aliases: Alias[] = [];
  visit(document, { Alias: (_, alias) => void aliases.push(alias) });
  const loose = aliases.find((alias) => !alias.resolve(document));
  return loose ? [loose.range?.[0], 'a value that begins with * needs quotes'] : [aliases[0]?.range?.[0], message];
}

function offsetOf(node: unknown, [step, ...rest]: PropertyKey[]): number | undefined {
  if (step === undefined) return undefined;
  // A lone value stands for a list of one.
  if (typeof step === 'number' && !isSeq(node)) return offsetOf(node, rest);
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
  const start = isSeq(node) ? node.items[Number(step)] : pair?.key;
  return isNode(start) ? (offsetOf(pair?.value ?? start, rest) ?? start.range?.[0]) : undefined;
}

/** Errors name a line and never quote it. */
export function readYamlFile(path: string, reading: Reading): YamlFile {
  const { noun, flag, asText } = reading;
  const text = readText(path, reading);
  const lineCounter = new LineCounter();
  const schema = asText ? 'failsafe' : 'core';
  const document = parseDocument(text, { lineCounter, schema, merge: true, prettyErrors: false, logLevel: 'error' });
  const at = (offset: number | undefined): string =>
    offset === undefined ? path : `${path}, line ${lineCounter.linePos(offset).line}`;
  const invalid = ([offset, cause]: Fault): StartupError =>
    new StartupError(`${at(offset)}: the ${noun} is not valid YAML (${cause}). Mend it, or name another with ${flag}.`);

  if (document.errors[0]) throw invalid(syntaxFault(document.errors[0], text));
  if (asText) {
    visit(document, {
      Scalar(role, node) {
        if (role === 'key' || typeof node.value !== 'string') return;
        node.value = /^(|~|null)$/.test(node.value) ? null : node.value.trim();
      },
    });
  }
  try {
    const value: unknown = document.toJS({ maxAliasCount: MOST_ALIASES });
    return { value, place: (keys) => at(offsetOf(document.contents, keys)) };
  } catch (error) {
    throw invalid(aliasFault(error as Error, document));
  }
}
