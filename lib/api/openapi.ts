import { z } from 'zod';
import { DAY, SECOND } from '../format/time';
import { activitySchema } from '../views/activity';
import { deploymentSchema, deploymentSummarySchema } from '../views/deployment';
import { findingSchema } from '../views/finding';
import { fleetSchema, statusSchema } from '../views/fleet';
import { upgradePlanSchema } from '../views/platform';
import { samplesSchema } from '../views/samples';
import { timelineSchema } from '../views/timeline';
import { versionSchema } from '../views/version';
import { BUSY_PROBLEM, limits } from './limits';

type Json = Record<string, unknown>;

const next = z
  .string()
  .nullable()
  .optional()
  .describe('With `limit` or `cursor`: the path of the next page, or null on the last');

const schemas = {
  Fleet: fleetSchema.extend({ next }),
  DeploymentSummary: deploymentSummarySchema,
  Deployment: deploymentSchema,
  Version: versionSchema,
  Timeline: timelineSchema,
  Samples: samplesSchema,
  Activity: activitySchema,
  Finding: findingSchema,
  Findings: z.object({ findings: z.array(findingSchema).describe('Worst first'), next }),
  Status: statusSchema,
  UpgradePlan: upgradePlanSchema,
  Problem: z.object({ type: z.string(), title: z.string(), status: z.number(), detail: z.string() }),
};
type SchemaName = keyof typeof schemas;

const schemaUri = (name: string): string => `#/components/schemas/${name}`;

/** A default is for reading what an older release wrote. This one always sends the field. */
function requireDefaulted({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  for (const [name, field] of Object.entries(jsonSchema.properties ?? {}))
    if (typeof field === 'object' && 'default' in field) jsonSchema.required = [...(jsonSchema.required ?? []), name];
}

function componentSchemas(): Json {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(schemas)) registry.add(schema, { id });
  // As input, objects allow further fields, which a later release may add.
  const generated = z.toJSONSchema(registry, { uri: schemaUri, io: 'input', override: requireDefaulted }).schemas;
  return Object.fromEntries(Object.entries(generated).map(([name, { $id, $schema, ...schema }]) => [name, schema]));
}

function json(name: SchemaName): Json {
  return { description: name, content: { 'application/json': { schema: { $ref: schemaUri(name) } } } };
}

function problem(description: string): Json {
  return { description, content: { 'application/problem+json': { schema: { $ref: schemaUri('Problem') } } } };
}

function inPath(...names: string[]): Json[] {
  return names.map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } }));
}

function inQuery(name: string, description: string, schema: Json): Json {
  return { name, in: 'query', description, schema };
}

function passingProblem(description: string): Json {
  return {
    ...problem(description),
    headers: { 'Retry-After': { description: 'Seconds to wait', schema: { type: 'integer' } } },
  };
}

function get(operationId: string, summary: string, responses: Record<number, Json>, parameters: Json[] = []): Json {
  const busy = `With the type \`${BUSY_PROBLEM}\`: ${limits.queued} requests of this kind are waiting, or this one waited for ${limits.queuedMs / SECOND} s`;
  const refused = {
    401: problem('Sign-in is on, and the request has neither a session nor a valid token'),
    403: problem('No entry of the `access` setting matches the person who is signed in'),
    503: passingProblem([responses[503]?.description, busy].filter(Boolean).join('. ')),
  };
  return { get: { operationId, summary, parameters, responses: { ...responses, ...refused } } };
}

export function openApiDocument(publicUrl: string | null): Json {
  const deployment = '/api/v1/deployments/{cluster}/{namespace}/{name}';
  const ref = inPath('cluster', 'namespace', 'name');
  const badQuery = { 400: problem('A query parameter is not valid') };
  const unseen = { 503: problem('Rollcall cannot list WorkerDeployments, so it cannot tell what exists') };
  const missing = { ...badQuery, 404: problem('Rollcall has no record of it, or none at that time'), ...unseen };
  const tooEarly = { ...badQuery, 404: problem('That time is before the history that Rollcall keeps') };
  const instant = (name: string, meaning: string): Json =>
    inQuery(name, `${meaning}. RFC 3339 with any offset, or Unix seconds or milliseconds; not in the future`, {
      type: 'string',
    });
  const at = instant('at', 'Answer with what was stored at this time');
  const owners = inQuery('owner', 'Only what concerns these owners. `-` stands for no owner', {
    type: 'array',
    items: { type: 'string' },
  });
  const listing = [
    owners,
    inQuery('namespace', 'Only what concerns this namespace', { type: 'string' }),
    inQuery('q', "Only what concerns the deployments that the pages' search finds for this", { type: 'string' }),
    inQuery('show', 'Only what concerns the deployments that need attention, are rolling out, or are deleted', {
      type: 'string',
      enum: ['all', 'attention', 'rolling', 'deleted'],
      default: 'all',
    }),
    inQuery('limit', 'Items on a page. Without it or `cursor`, the list is whole', {
      type: 'integer',
      minimum: 1,
      maximum: limits.listItems,
    }),
    inQuery('cursor', 'As `next` has it', { type: 'string' }),
  ];
  const markdown = { description: 'The report', content: { 'text/markdown': { schema: { type: 'string' } } } };
  const events = {
    description:
      'Events named `status`, `fleet`, `summary`, `deployment` and `timeline`, and with `lean` also `pruned-versions` and `earlier-events`. `overview` and `overview-patch` are for the fleet page, and change with it',
    content: { 'text/event-stream': { schema: { type: 'string' } } },
  };
  const full = passingProblem('This replica streams to as many viewers as it can');
  const bearer = { type: 'http', scheme: 'bearer', description: 'A token given with --api-token' };
  return {
    openapi: '3.1.0',
    info: {
      title: 'Rollcall',
      version: '1',
      description: 'Read-only. No request causes a call to Kubernetes or Temporal.',
    },
    servers: [{ url: publicUrl ?? '/' }],
    // The empty requirement is for `--auth none`, and for a browser that is signed in.
    security: [{ bearer: [] }, {}],
    paths: {
      '/api/v1/deployments': get(
        'listDeployments',
        'Every deployment, worst first',
        { 200: json('Fleet'), ...tooEarly },
        [inQuery('deleted', 'Include deleted deployments', { type: 'boolean', default: false }), ...listing, at],
      ),
      [deployment]: get('getDeployment', 'One deployment and its versions', { 200: json('Deployment'), ...missing }, [
        ...ref,
        at,
      ]),
      [`${deployment}/versions/{buildId}`]: get(
        'getVersion',
        'One version, even once pruned',
        { 200: json('Version'), ...missing },
        [...ref, ...inPath('buildId'), at],
      ),
      [`${deployment}/versions/{buildId}/report`]: get(
        'getReport',
        'The rollout report of a version',
        { 200: markdown, ...missing },
        [
          ...ref,
          ...inPath('buildId'),
          at,
          inQuery('tz', 'An IANA time zone, or an offset such as +07:00', { type: 'string', default: 'UTC' }),
        ],
      ),
      [`${deployment}/samples`]: get(
        'getSamples',
        'Pollers, backlog, replicas and traffic over time',
        { 200: json('Samples'), ...missing },
        [...ref, instant('from', 'By default an hour before `to`'), instant('to', 'By default now')],
      ),
      [`${deployment}/timeline`]: get(
        'getTimeline',
        'What happened, oldest first',
        { 200: json('Timeline'), ...missing },
        [...ref, at],
      ),
      '/api/v1/findings': get(
        'listFindings',
        'Open findings, platform ones included',
        { 200: json('Findings'), ...tooEarly },
        [...listing, at],
      ),
      '/api/v1/activity': get(
        'listActivity',
        `The rollouts, incidents and platform changes of at most ${limits.activityRangeMs / DAY} days, newest first`,
        { 200: json('Activity'), ...badQuery, 503: problem('The history database does not answer') },
        [
          instant('from', 'By default 12 hours before `to`'),
          instant('to', 'By default now'),
          inQuery('last', 'In place of `from`: how long before `to`, such as 24h or 7d', { type: 'string' }),
          inQuery('namespace', 'Only what concerns this namespace', { type: 'string' }),
          inQuery('owner', 'Only what concerns this owner, or with `-` no owner', { type: 'string' }),
          inQuery('open', 'List only what still lasts', { type: 'boolean', default: false }),
          inQuery('limit', 'Entries on a page. 0 gives only the totals', {
            type: 'integer',
            minimum: 0,
            maximum: limits.activityEntries,
            default: 100,
          }),
          inQuery('cursor', 'As `next` has it', { type: 'string' }),
        ],
      ),
      '/api/v1/clusters/{cluster}/upgrade-plan': get(
        'getUpgradePlan',
        'The steps from the running controller to another release, and what blocks them',
        { 200: json('UpgradePlan'), ...badQuery, 404: problem('Rollcall watches no such cluster or controller') },
        [
          ...inPath('cluster'),
          { ...inQuery('to', 'A controller version, such as 1.12.0', { type: 'string' }), required: true },
          inQuery('controller', 'Among several, this namespace/name. By default the oldest', { type: 'string' }),
        ],
      ),
      '/api/v1/status': get('getStatus', 'What Rollcall can see, and how fresh it is', { 200: json('Status') }),
      '/api/v1/stream': get('stream', 'The present state, then every change', { 200: events, ...badQuery, 429: full }, [
        inQuery('subject', 'What to follow', {
          type: 'string',
          enum: ['fleet', 'status', 'overview'],
          default: 'fleet',
        }),
        inQuery('deployment', 'Follow this cluster/namespace/name instead', { type: 'string' }),
        inQuery('lean', "Send a deployment's past apart, and only when it changes", {
          type: 'boolean',
          default: false,
        }),
      ]),
    },
    components: { schemas: componentSchemas(), securitySchemes: { bearer } },
  };
}
