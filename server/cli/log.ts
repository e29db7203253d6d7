import { type Logger, pino } from 'pino';
import { clip } from '@/lib/text';

interface LogRecord {
  time: string;
  level: string;
  msg?: string;
  err?: { stack?: string };
}

function readable(json: string): string {
  const { time, level, msg = '', err, ...fields }: LogRecord = JSON.parse(json);
  const details = Object.entries(fields).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  const cause = err ? `\n${err.stack ?? JSON.stringify(err)}` : '';
  return `${time} ${level.toUpperCase().padEnd(5)} ${clip(msg, 2000)}${details.join('')}${cause}\n`;
}

export function createLog(): Logger {
  return pino(
    { base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    { write: (json) => process.stdout.write(readable(json)) },
  );
}
