import { accessSync, constants, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { StartupError } from '../startup-error';
import { reasonOf } from './sqlite-dialect';

/** Returns the way to unlock. The operating system releases the lock with the process, so none survives a crash. */
export function lockFolder(dataDir: string): () => void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    accessSync(dataDir, constants.W_OK);
    const lock = new Database(join(dataDir, 'rollcall.lock'));
    lock.exec('PRAGMA busy_timeout = 1000; BEGIN EXCLUSIVE');
    return () => {
      lock.exec('ROLLBACK');
      lock.close();
    };
  } catch (error) {
    throw new StartupError(
      /locked|busy/i.test(reasonOf(error))
        ? `Another Rollcall is using the data folder ${dataDir}. Stop it, or choose another folder with --data-dir.`
        : `Cannot write to the data folder ${dataDir} (${reasonOf(error)}). Choose a writable folder with --data-dir.`,
    );
  }
}
