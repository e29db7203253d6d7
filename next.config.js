// Not TypeScript, for which Next would load its compiler at every start.

// Checked and put in this form by scripts/outputs.js when it builds, and set by the server when it starts.
const basePath = process.env.ROLLCALL_BASE_PATH ?? '';

/** @type {import('next').NextConfig} */
const config = {
  basePath,
  // For lib/links/urls.ts, in the browser too.
  env: { BUILT_BASE_PATH: basePath },
  poweredByHeader: false,
  devIndicators: false,
  // A route that nobody visits takes no memory.
  experimental: { preloadEntriesOnStart: false },
  images: { unoptimized: true },
  // `npm run typecheck` does this, and an install should not wait for it.
  typescript: { ignoreBuildErrors: true },
  turbopack: { root: import.meta.dirname },
};

export default config;
