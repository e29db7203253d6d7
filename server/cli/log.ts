import { type Logger, pino } from 'pino';
import { clip } from '@/lib/format/text';
import { maskPasswords } from '@/lib/logs/mask';
import { plainLine } from '@/lib/terminal/print';
import type { Config } from '../config/config';

interface LogRecord {
  time: string;
  level: string;
  msg?: string;
  err?: { stack?: string };
}

function readable(json: string): string {
  const { time, level, msg = '', err, ...fields }: LogRecord = JSON.parse(json);
  const details = Object.entries(fields).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  const line = `${time} ${level.toUpperCase().padEnd(5)} ${clip(msg, 2000)}${details.join('')}`;
  const cause = err ? (err.stack ?? JSON.stringify(err)).split('\n') : [];
  return `${[line, ...cause].map(plainLine).join('\n')}\n`;
}

/** A person at `kubectl exec -t` is in a cluster too, and gets text. */
export function createLog(
  { logFormat: format, logLevel }: Pick<Config, 'logFormat' | 'logLevel'>,
  stream: { write(text: string): unknown; isTTY?: boolean } = process.stdout,
): Logger {
  const isJson = format === 'auto' ? !!process.env.KUBERNETES_SERVICE_HOST && !stream.isTTY : format === 'json';
  return pino(
    {
      level: logLevel,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write: (json) => void stream.write(isJson ? maskPasswords(json) : readable(maskPasswords(json))) },
  );
}
