import { type Entry, toEntry } from './entry';

/** An error that so many entries follow was survived. Frames and farewells do not count. */
const RECENT_ENTRIES = 15;
/** Errors this soon after a fatal one come of it. */
const AFTERMATH_ENTRIES = 5;

function anyOf(patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'u');
}

/** How runtimes announce what ends the process. A chain's last link is its root in Java, .NET and Node. */
const uncaught = anyOf([
  /^(?:panic|fatal error|Caused by): /,
  /^(?:Exception in thread|Unhandled [eE]xception|Uncaught|PHP Fatal error)\b/,
  /^(?: ---> | {2}\[cause\]: )?[\w.$]*(?:Error|Exception)(?: \[\w+\]| \(0x\w+\))?(?::|$)/,
  // A member of Node's AggregateError, whose own message is often empty.
  /^ {4,}(?:[A-Z]\w*)?Error: /,
  /^thread '.*' (?:\(\d+\) )?panicked at /,
  /^\S+:\d+:in .* \([\w:]+\)$/,
  // Spring Boot's account of a failed start.
  /^Description:$/,
]);

const frame = anyOf([
  /^\s/,
  /^(?:goroutine \d+ |created by |runtime stack:|\[signal |Traceback \(|During handling of |The above exception )/,
  /^[\w./@%*()[\]-]+\((?:0x|\{|\.\.\.|\))/,
  /^(?:sigs\.k8s\.io|k8s\.io|github\.com|go\.\w+\.\w+|main|runtime)[./]\S+$/,
  /^[^\p{L}]*$/u,
]);

/** What runtimes and launchers add after any failure. */
const epilogue = anyOf([
  /^(?:exit status \d|note: run with|\(Background on|Exception ignored )/,
  /^(?:Node\.js v\d|\(Use `node |npm (?:ERR!|error|notice)|error Command failed|info Visit)|ELIFECYCLE/,
  /^Error: (?:Could not create the Java Virtual Machine|A fatal exception has occurred)/,
]);
const farewell =
  /\b(?:shutting down|shutdown (?:complete|initiated)\w*|exiting|exited with code \d+|stopped|goodbye|context cancell?ed)[.!]*$/i;

const trouble =
  /\b(?:errors?|fail(?:ed|ure)?|cannot|can't|could not|unable|denied|refused|not (?:found|set)|no such|invalid|missing|required|timed out|segmentation fault)\b/i;
const memory = /out ?of ?memory|\bOOM|MemoryError|cannot allocate|heap (?:limit|space)/i;

type Weight = 'fatal' | 'error' | 'trouble' | 'plain' | 'routine';

interface Candidate {
  index: number;
  text: string;
  weight: Weight;
}

function weightOf({ text, level }: Entry): Weight {
  if (level === null) return uncaught.test(text) ? 'fatal' : trouble.test(text) ? 'trouble' : 'plain';
  if (/^(?:fatal|crit|d?panic|emerg|alert)/.test(level) || (level !== 'info' && uncaught.test(text))) return 'fatal';
  return /^(?:err|fail|severe)/.test(level) ? 'error' : 'routine';
}

/** It has its news on the next line, as with a Rust panic, .NET's `crit: Category[0]` or Pydantic. */
const heading = /:$|^\w{4}: [\w.]+\[\d+\]$|validation errors? for \w+$/;

/** The rest of a message that only begins on its line. Zod's is indented JSON. */
function restOf(text: string, following: Entry[]): string[] {
  const texts = following.map((entry) => entry.text);
  if (/Error: [[{]$/.test(text))
    return texts.slice(
      0,
      Math.max(
        0,
        texts.findIndex((each) => !each.startsWith(' ')),
      ),
    );
  return heading.test(text) ? texts.filter((each) => each !== '').slice(0, 1) : [];
}

/** Python's exceptions may have any name, but always stand right after the indented frames. */
function tracebackEndedBy(entries: Entry[], index: number): 'raised' | 'ignored' | null {
  const opening = entries.slice(0, index).findLastIndex(({ text }) => !text.startsWith(' '));
  if (!entries[opening]?.text.startsWith('Traceback (')) return null;
  return entries[opening - 1]?.text.startsWith('Exception ignored ') ? 'ignored' : 'raised';
}

function candidatesOf(lines: string[]): Candidate[] {
  const entries = lines.map(toEntry);
  const candidates = entries.flatMap((entry, index): Candidate[] => {
    if (epilogue.test(entry.text) || (frame.test(entry.text) && !uncaught.test(entry.text))) return [];
    const traceback = tracebackEndedBy(entries, index);
    if (traceback === 'ignored') return [];
    const weight = traceback ? 'fatal' : weightOf(entry);
    if (farewell.test(entry.text) && !uncaught.test(entry.text)) {
      // "Cannot reach the database, exiting" may be all there is, and else it only follows the cause.
      return weight === 'plain' || weight === 'routine' ? [] : [{ index, text: entry.text, weight: 'trouble' }];
    }
    return [{ index, weight, text: [entry.text, ...restOf(entry.text, entries.slice(index + 1))].join(' ') }];
  });
  return candidates.slice(-RECENT_ENTRIES);
}

/**
 * The line that best tells why a process ended, if any does. One that was killed had no chance to say, so what it
 * happened to write last is no cause.
 */
export function tellingLine(lines: string[], wasKilled: boolean): { index: number; text: string } | undefined {
  const candidates = candidatesOf(lines);
  if (wasKilled) return candidates.findLast(({ text }) => memory.test(text));
  const last = candidates.findLastIndex(({ weight }) => weight === 'fatal' || weight === 'error');
  const ending = candidates.slice(Math.max(0, last - AFTERMATH_ENTRIES), last + 1);
  const final = candidates.at(-1);
  return (
    ending.findLast(({ weight }) => weight === 'fatal') ??
    candidates[last] ??
    candidates.findLast(({ weight }) => weight === 'trouble') ??
    (final?.weight === 'plain' ? final : undefined)
  );
}
