const staticFile = /^\/(_next\/static(\/[\w~-][\w.~-]*)+|icon\.svg)$/;

/** The first that matches. The list is fixed, so that no choice of addresses gets a client more than its share. */
const lanes = Object.entries({
  metrics: /^\/metrics$/,
  preview: /^\/preview\.png$/,
  stream: /^\/api\/v1\/stream$/,
  samples: /^\/api\/.*\/samples$/,
  report: /\/report$/,
  activity: /^((\/api\/v1)?\/activity|\/api\/ui\/recap)$/,
  'deployment-api': /^\/api\/v1\/(status$|deployments\/)/,
  lookup: /^\/api\/ui\//,
  api: /^\/api\//,
  'deployment-page': /^\/d\//,
  'fleet-page': /^\/$/,
});

/** Where a request waits for its turn. Null for a file of a page that has already had its turn. */
export function laneOf(path: string): string | null {
  if (staticFile.test(path)) return null;
  return lanes.find(([, pattern]) => pattern.test(path))?.[0] ?? 'page';
}
