/**
 * Needs the dependencies to be installed.
 * @returns {Promise<string | null>} How to get the programs, if they could not be installed.
 */
export async function ensureLabPrograms() {
  const { tsImport } = await import('tsx/esm/api');
  /** @type {typeof import('../e2e/lab/host/programs')} */
  const { ensurePrograms } = await tsImport('../e2e/lab/host/programs.ts', import.meta.url);
  return (await ensurePrograms()).advice;
}
