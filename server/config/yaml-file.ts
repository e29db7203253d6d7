import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from 'yaml';
import { StartupError } from '../startup-error';

export interface YamlFile {
  value: unknown;
  folder: string;
  /** "FILE, line N" of the entry at this path, or of the nearest one above it. */
  place(path: PropertyKey[]): string;
}

const unreadable: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EISDIR: 'is a folder',
  EACCES: 'may not be read by this user',
};

const syntaxFaults: Record<string, string> = {
  TAB_AS_INDENT: 'it is indented with a tab, not spaces',
  BAD_INDENT: 'the indentation is off',
  MISSING_CHAR: 'a quote, bracket, colon or space is missing',
  MULTIPLE_DOCS: 'a second document begins',
};

/** Left by copying from a web page, and easy to overlook. */
const pasteFaults: [RegExp, string][] = [
  [/^```/m, 'a Markdown fence was copied with it'],
  [/(^ *|:)\u00a0/m, 'a no-break space stands for a space'],
];

/** PowerShell's `>` writes UTF-16. The decoder drops a byte order mark. */
function decode(bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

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

const MOST_ALIASED_VALUES = 10_000;

/** Where the aliases come to stand for too many values, if they do. Nothing is expanded to find out. */
function findRunawayAlias(root: unknown): number | null {
  const sizes = new Map<string, number>();
  let aliased = 0;
  let offset: number | null = null;
  const sizeOf = (node: unknown): number => {
    if (isPair(node)) return sizeOf(node.key) + sizeOf(node.value);
    if (!isNode(node)) return 0;
    if (isAlias(node)) {
      const size = sizes.get(node.source) ?? 0;
      aliased += size;
      if (aliased > MOST_ALIASED_VALUES) offset ??= node.range?.[0] ?? 0;
      return size;
    }
    // An alias inside its own anchor never ends.
    if (node.anchor) sizes.set(node.anchor, Infinity);
    const items: unknown[] = isCollection(node) ? node.items : [];
    const size = items.reduce((sum: number, item) => sum + sizeOf(item), 1);
    if (node.anchor) sizes.set(node.anchor, size);
    return size;
  };
  sizeOf(root);
  return offset;
}

/** The parser's own check is quadratic, and takes many seconds on a file of keys. */
function findRepeatedKey(document: Document): number | null {
  let offset: number | null = null;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) offset ??= key.range?.[0] ?? 0;
        seen.add(key.value);
      }
    },
  });
  return offset;
}

/** Errors name a line and never quote it, since it may hold a credential. `failsafe` reads every scalar as text. */
export function readYamlFile(
  path: string,
  noun: string,
  flag: string,
  schema: 'core' | 'failsafe' = 'core',
  mostBytes?: number,
): YamlFile {
  let bytes: Buffer;
  try {
    bytes = mostBytes ? readAtMost(path, mostBytes + 1) : readFileSync(path);
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    const why = unreadable[code] ?? `cannot be read (${code})`;
    throw new StartupError(`The ${noun} ${path} ${why}. Name a readable file with ${flag}.`);
  }
  if (mostBytes && bytes.length > mostBytes) {
    throw new StartupError(`The ${noun} ${path} is over ${mostBytes / 2 ** 20} MB. Name the right file with ${flag}.`);
  }

  const text = decode(bytes);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, schema, merge: true, uniqueKeys: false, logLevel: 'error' });
  const at = (offset: number): string => `${path}, line ${lineCounter.linePos(offset).line}`;
  const invalid = (where: string, why: string): StartupError =>
    new StartupError(`${where}: the ${noun} is not valid YAML (${why}). Mend it, or name another with ${flag}.`);
  const [fault] = document.errors;
  if (fault) {
    const pasted = pasteFaults.find(([pattern]) => pattern.test(text));
    if (pasted) throw invalid(at(text.search(pasted[0])), pasted[1]);
    throw invalid(at(fault.pos[0]), syntaxFaults[fault.code] ?? 'check its indentation and quotes');
  }
  const repeated = findRepeatedKey(document);
  if (repeated !== null) throw invalid(at(repeated), 'a key is set twice');
  const runaway = findRunawayAlias(document.contents);
  if (runaway !== null) {
    throw new StartupError(
      `${at(runaway)}: the aliases of the ${noun} stand for over ${MOST_ALIASED_VALUES} values. Write the values out.`,
    );
  }

  const place = (keys: PropertyKey[]): string => {
    if (keys.length === 0) return path;
    const parent = document.getIn(keys.slice(0, -1), true);
    const last = keys.at(-1);
    const pair = isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === last) : undefined;
    const node = isSeq(parent) ? parent.items[Number(last)] : pair?.key;
    return isNode(node) && node.range ? at(node.range[0]) : place(keys.slice(0, -1));
  };
  try {
    return { value: document.toJS({ maxAliasCount: -1 }), folder: dirname(path), place };
  } catch {
    const unquoted = text.search(/(?<=^\s*- +|: +|[[,] *)\*/m);
    throw invalid(unquoted < 0 ? path : at(unquoted), 'a value that begins with * needs quotes');
  }
}
