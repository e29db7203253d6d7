import type { NextConfig } from 'next';

// Only the build reads this file, so that the server needs no compiler: see server/http/pages.ts.

// Checked and put in this form by scripts/outputs.js.
const basePath = process.env.ROLLCALL_BASE_PATH ?? '';

const config: NextConfig = {
  basePath,
  // For lib/links/urls.ts, in the browser too.
  env: { BUILT_BASE_PATH: basePath },
  poweredByHeader: false,
  devIndicators: false,
  images: { unoptimized: true },
  // `npm run typecheck` does this, and an install should not wait for it.
  typescript: { ignoreBuildErrors: true },
  turbopack: { root: process.cwd() },
};

export default config;
