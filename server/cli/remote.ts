import PQueue from 'p-queue';
import type { z } from 'zod';
import { suggest } from '@/lib/format/nearest';
import { SECOND } from '@/lib/format/time';
import { apiUrl } from '@/lib/links/urls';
import type { DeploymentRef } from '@/lib/observation/ref';
import { clustersOf, remoteSnapshot, silentSnapshot } from '@/lib/terminal/remote';
import type { FleetSnapshot, Named } from '@/lib/terminal/snapshot';
import type { DeploymentView, StatusView } from '@/lib/views';
import { deploymentSchema, deploymentSummarySchema } from '@/lib/views/deployment';
import { fleetSchema, statusSchema } from '@/lib/views/fleet';
import type { Config } from '../config/config';
import { StartupError, UsageError } from '../startup-error';
import { ApiClient, ServerError } from './api-client';
import type { VerdictSource } from './settle';

const ANSWER_MS = 10 * SECOND;
const AT_ONCE = 8;

/** Every release has these, so an older one is found out at its first deployment. */
const refsSchema = fleetSchema.extend({
  deployments: deploymentSummarySchema.pick({ cluster: true, namespace: true, name: true }).array(),
});

function parse<Answer>(api: ApiClient, schema: z.ZodType<Answer>, body: unknown): Answer {
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const field = error.issues[0]?.path.join('.') || 'the answer';
  throw api.error(`is not Rollcall, or is another release of it: cannot read ${field}. Check --server`, 'foreign');
}

async function readStatus(api: ApiClient): Promise<StatusView> {
  const status = parse(api, statusSchema, await api.get(apiUrl.status()));
  if (!status.recording) return status;
  throw api.error(`plays ${status.recording.demo ? 'the demo' : 'a recording'}, and watches no cluster`, 'foreign');
}

async function readDeployment(api: ApiClient, ref: DeploymentRef): Promise<DeploymentView[]> {
  // 503 means that it cannot list them, which the status tells too.
  const body = await api.get(apiUrl.deployment(ref), [404, 503]);
  if (body === undefined) return [];
  if (Object(body).versions && !Object(body).facts) {
    throw api.error('is an older Rollcall, which has no work figures. Upgrade it, or leave out --server', 'foreign');
  }
  return [parse(api, deploymentSchema, body)];
}

function namedRefs(named: Named, status: StatusView): DeploymentRef[] {
  const clusters = clustersOf(status);
  if (named.cluster && !clusters.includes(named.cluster) && status.listing === 'synced') {
    throw new UsageError(
      `"${named.cluster}" is not a cluster that the server watches. ${suggest(named.cluster, clusters)}`,
    );
  }
  return (named.cluster ? [named.cluster] : clusters).map((cluster) => ({ ...named, cluster }));
}

async function fleetRefs(api: ApiClient, namespaces: string[]): Promise<DeploymentRef[]> {
  const { deployments } = parse(api, refsSchema, await api.get(apiUrl.deployments()));
  return deployments.filter(({ namespace }) => namespaces.length === 0 || namespaces.includes(namespace));
}

/** Asks a running Rollcall. Once it has answered, only a refusal ends the command: all else may be a restart. */
export function askServer(
  { server, named, timeoutMs }: { server: string; named: Named | null; timeoutMs: number },
  { apiTokens: [token], namespaces, ignoreRules }: Config,
): VerdictSource {
  const api = new ApiClient(server, token, Math.min(ANSWER_MS, timeoutMs));
  let startedAt: number | null = null;
  let silentSinceAt: number | null = null;

  async function read(): Promise<FleetSnapshot> {
    const status = await readStatus(api);
    const refs = named ? namedRefs(named, status) : await fleetRefs(api, namespaces);
    const queue = new PQueue({ concurrency: AT_ONCE });
    const views = await queue.addAll(refs.map((ref) => () => readDeployment(api, ref))).finally(() => queue.clear());
    startedAt ??= Date.parse(status.now);
    silentSinceAt = null;
    return remoteSnapshot(status, views.flat(), { named, namespaces: named ? [] : namespaces, ignoreRules }, startedAt);
  }

  function rideOut(error: unknown): FleetSnapshot {
    if (!(error instanceof ServerError)) throw error;
    const isFinal = error.kind === 'refused' || (error.kind === 'foreign' && startedAt === null);
    if (isFinal) throw new StartupError(`${error.message}.`);
    silentSinceAt ??= Date.now();
    return silentSnapshot(error.message, silentSinceAt, Date.now());
  }

  return { look: () => read().catch(rideOut), everyMs: SECOND };
}
