import type { NextConfig } from 'next';

// Checked and put in this form by scripts/outputs.js when it builds, and set by the server when it starts.
const basePath = process.env.ROLLCALL_BASE_PATH ?? '';

const config: NextConfig = {
  basePath,
  // For lib/urls.ts, in the browser too.
  env: { BUILT_BASE_PATH: basePath },
  poweredByHeader: false,
  devIndicators: false,
  images: { unoptimized: true },
  // `npm run typecheck` does this, and an install should not wait for it.
  typescript: { ignoreBuildErrors: true },
  turbopack: { root: import.meta.dirname },
};

export default config;
