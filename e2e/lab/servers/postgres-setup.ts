import type { TestProject } from 'vitest/node';
import { findPrograms } from '../host/programs';
import { startPostgres } from './postgres';

/** One PostgreSQL for a whole run of Vitest. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const { programs } = findPrograms();
  const server = programs && (await startPostgres(programs));
  project.provide('postgresUrl', server?.url ?? null);
  return async () => server?.close();
}
