import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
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
  DUPLICATE_KEY: 'a key is set twice',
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

/** Errors name a line and never quote it, since it may hold a credential. `failsafe` reads every scalar as text. */
export function readYamlFile(path: string, noun: string, flag: string, schema: 'core' | 'failsafe' = 'core'): YamlFile {
  let text: string;
  try {
    text = decode(readFileSync(path));
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    const why = unreadable[code] ?? `cannot be read (${code})`;
    throw new StartupError(`The ${noun} ${path} ${why}. Name a readable file with ${flag}.`);
  }

  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, schema, merge: true, logLevel: 'error' });
  const at = (offset: number): string => `${path}, line ${lineCounter.linePos(offset).line}`;
  const invalid = (where: string, why: string): StartupError =>
    new StartupError(`${where}: the ${noun} is not valid YAML (${why}). Mend it, or name another with ${flag}.`);
  const [fault] = document.errors;
  if (fault) {
    const pasted = pasteFaults.find(([pattern]) => pattern.test(text));
    if (pasted) throw invalid(at(text.search(pasted[0])), pasted[1]);
    throw invalid(at(fault.pos[0]), syntaxFaults[fault.code] ?? 'check its indentation and quotes');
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
    return { value: document.toJS(), folder: dirname(path), place };
  } catch {
    throw invalid(path, 'a value that begins with * needs quotes');
  }
}
