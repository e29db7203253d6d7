import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: { '@': import.meta.dirname } },
  test: {
    include: ['{lib,server,components,app,scripts}/**/*.test.{ts,tsx}'],
    // A limit against hangs, not a measure of speed.
    testTimeout: 60_000,
  },
});
