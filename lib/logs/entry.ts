/** A line of a log, without what its format adds. */
export interface Entry {
  text: string;
  /** In lower case. Null if it names none. */
  level: string | null;
}

type Fields = Record<string, unknown>;

const levelKeys = ['level', 'severity', 'levelname', 'lvl', 'log.level', 'LogLevel', '@l'];
const messageKeys = ['msg', 'message', 'Message', 'event', '@m', '@mt'];
const errorKeys = ['error', 'err', 'Error', 'error.message', 'exception', 'Exception', 'exc_info', 'stack_trace', '@x'];

/** By tens, as pino and Bunyan number them. */
const numberedLevels = ['trace', 'trace', 'debug', 'info', 'warn', 'error', 'fatal'];
const klogLevels: Record<string, string> = { I: 'info', W: 'warn', E: 'error', F: 'fatal' };

const timestamp = /^\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| UTC)?\]?\s+(?:[-|] )?/;
/** Python draws a margin around the tracebacks of an exception group. */
const groupMargin = /^ +\| /;
const klogHeader = /^([IWEF])\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ \S+\] /;
const levelWord = /(?:^|[\s[|])(TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|SEVERE|CRITICAL|FATAL|PANIC)(?=[\s\]:|]|$)/;
/** .NET's console logger, and many command-line programs. */
const levelPrefix = /^(dbug|info|warn(?:ing)?|fail|error|crit|fatal)(?=:)/i;
const logfmtPair = /(?:^| )([\w.]+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))/g;

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null;
}

function jsonFields(text: string): Fields | null {
  if (!text.startsWith('{') || !text.endsWith('}')) return null;
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function logfmtFields(text: string): Fields | null {
  if (!/^[\w.]+=/.test(text)) return null;
  const pairs = [...text.matchAll(logfmtPair)];
  return Object.fromEntries(pairs.map(([, key, quoted, bare]) => [key, quoted?.replace(/\\(["\\])/g, '$1') ?? bare]));
}

function textOf(fields: Fields, keys: string[]): string | undefined {
  const texts = keys.map((key) => fields[key]).map((value) => (isFields(value) ? value.message : value));
  return texts.find((text): text is string => typeof text === 'string' && text !== '');
}

/** Of a field that holds a whole stack trace, the line that names the root of the trouble. */
function errorOf(fields: Fields): string | undefined {
  const lines = textOf(fields, errorKeys)?.trim().split('\n') ?? [];
  const isPython = lines[0]?.startsWith('Traceback');
  return isPython ? lines.at(-1) : (lines.findLast((line) => line.startsWith('Caused by: ')) ?? lines[0]);
}

function withError(message: string | undefined, error: string | undefined): string | undefined {
  return message && error && !message.includes(error) ? `${message}: ${error}` : message || error;
}

function structuredEntry(fields: Fields): Entry | null {
  const text = withError(textOf(fields, messageKeys), errorOf(fields));
  const level = typeof fields.level === 'number' ? numberedLevels[fields.level / 10] : textOf(fields, levelKeys);
  return text ? { text, level: level?.toLowerCase() ?? null } : null;
}

export function toEntry(line: string): Entry {
  const dateless = line.replace(timestamp, '').replace(groupMargin, '');
  const fields = jsonFields(dateless) ?? logfmtFields(dateless);
  const structured = fields && structuredEntry(fields);
  if (structured) return structured;
  const letter = klogHeader.exec(dateless)?.[1] ?? '';
  const text = dateless.replace(klogHeader, '');
  const level = klogLevels[letter] ?? (levelPrefix.exec(text) ?? levelWord.exec(text.slice(0, 60)))?.[1];
  // zap's console format, which the controller uses, ends in its fields as JSON.
  const fieldsAt = text.indexOf('\t{');
  const error = fieldsAt < 0 ? undefined : errorOf(jsonFields(text.slice(fieldsAt + 1)) ?? {});
  return { text: error ? `${text.slice(0, fieldsAt)}: ${error}` : text, level: level?.toLowerCase() ?? null };
}
