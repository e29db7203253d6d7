import { defaultExclude, defineConfig } from 'vitest/config';

const postgresOnly = 'server/**/*.postgres.test.ts';

export default defineConfig({
  resolve: { alias: { '@': import.meta.dirname } },
  test: {
    // Limits against hangs, not measures of speed.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    // Importing everything anew for each file would take longer than most of the tests.
    isolate: false,
    maxWorkers: '100%',
    maxConcurrency: 12,
    // In so short a run, V8's optimiser costs more than it saves.
    execArgv: ['--no-opt'],
    projects: [
      { extends: true, test: { name: 'unit', include: ['{lib,components,app,scripts}/**/*.test.{ts,tsx}'] } },
      {
        extends: true,
        test: { name: 'server', include: ['server/**/*.test.ts'], exclude: [...defaultExclude, postgresOnly] },
      },
      {
        extends: true,
        test: {
          name: 'postgres',
          include: [
            postgresOnly,
            'server/monitor/history.test.ts',
            'server/store/store.test.ts',
            'server/auth/sign-outs.test.ts',
          ],
          provide: { store: 'postgres' },
          globalSetup: 'e2e/lab/servers/postgres-setup.ts',
        },
      },
    ],
  },
});
