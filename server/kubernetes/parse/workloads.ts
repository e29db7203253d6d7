import { z } from 'zod';
import { compareText } from '@/lib/format/text';
import type { Container, ContainerSpec, Fingerprint, Pod, Workload } from '@/lib/observation';
import { BUILD_LABEL, DEPLOYMENT_LABEL, eventSubjects, GROUP_LABEL } from './names';
import {
  conditions,
  count,
  fingerprint,
  inNamespace,
  instant,
  many,
  maybe,
  message,
  metadata,
  objectKey,
  owners,
  type Parser,
  section,
  strings,
  type Ties,
  text,
} from './wire';

const injectedVariable = /^TEMPORAL_(ADDRESS|NAMESPACE|DEPLOYMENT_NAME|WORKER_BUILD_ID|API_KEY|TLS(_\w+)?)$/;
const injectedAnnotation = /^temporal\.io\/(connection|pod-template)-spec-hash$/;

const env = many(z.object({ name: z.string(), value: z.unknown().optional(), valueFrom: z.unknown().optional() }));
const labelled = inNamespace.extend({
  labels: z.object({ [DEPLOYMENT_LABEL]: z.string(), [BUILD_LABEL]: z.string() }),
});

/** A fingerprint of variables that the controller gives each pod. Undefined if one is missing. */
function injected(...names: string[]): z.ZodType<string | undefined> {
  return z
    .object({ containers: z.array(z.object({ env })) })
    .transform(({ containers }) =>
      names.map((name) => containers[0]?.env.findLast((each) => each.name === name)?.value),
    )
    .transform((values) => (values.includes(undefined) ? undefined : fingerprint(values)))
    .catch(undefined);
}

/** Two WorkerDeployments can share both labels (`a.b` and `a-b`), but not the Temporal name given to their pods. */
const temporalName = injected('TEMPORAL_DEPLOYMENT_NAME');
const temporalSite = injected('TEMPORAL_ADDRESS', 'TEMPORAL_NAMESPACE');

/** To compare with a Deployment's `site`. */
export function siteOf(hostPort: string, temporalNamespace: string): string {
  return fingerprint([hostPort, temporalNamespace]);
}

function labelTies({ namespace, labels }: z.infer<typeof labelled>, proof: string | undefined): Ties {
  return {
    selector: `${namespace}/${labels[DEPLOYMENT_LABEL]}/${labels[BUILD_LABEL]}`,
    buildId: labels[BUILD_LABEL],
    proof,
  };
}

function fingerprintLists(lists: Record<string, unknown[]>): Fingerprint[] {
  return Object.entries(lists).flatMap(([name, items]) => (items.length > 0 ? { name, hash: fingerprint(items) } : []));
}

const quantities = maybe(z.record(z.string(), z.coerce.string()));

const containerSpec = z
  .object({
    name: z.string(),
    image: text,
    resources: section({ limits: quantities, requests: quantities }),
    env,
    envFrom: many(z.unknown()),
    command: many(z.unknown()),
    args: many(z.unknown()),
  })
  .transform(
    ({ name, image, resources, env, envFrom, command, args }): ContainerSpec => ({
      name,
      image: image ?? '',
      resources: Object.entries(resources).flatMap(([bound, values]) =>
        Object.entries(values ?? {}).map(([resource, value]) => ({ name: `${bound}.${resource}`, value })),
      ),
      env: env
        .filter((variable) => !injectedVariable.test(variable.name))
        .map((variable) => ({ name: variable.name, hash: fingerprint([variable.value, variable.valueFrom]) }))
        .concat(fingerprintLists({ envFrom })),
      args: fingerprintLists({ command, args }),
    }),
  );

const replicasManager = many(
  z.object({
    manager: text,
    time: text,
    fieldsV1: section({ 'f:spec': section({ 'f:replicas': z.unknown().optional() }) }),
  }),
).transform(
  (entries) =>
    entries
      .filter((entry) => entry.fieldsV1['f:spec']['f:replicas'] !== undefined)
      .sort((a, b) => compareText(a.time ?? '', b.time ?? ''))
      .at(-1)?.manager ?? null,
);

export const workloadParser: Parser<Workload> = {
  ties: z
    .object({
      metadata: labelled.extend({ ownerReferences: owners }),
      spec: z
        .object({ template: z.object({ spec: z.unknown() }) })
        .nullable()
        .catch(null),
    })
    .transform(({ metadata, spec }) => {
      const [owner] = [eventSubjects.workerDeployments, eventSubjects.legacyDeployments].flatMap((wanted) =>
        metadata.ownerReferences.filter(({ kind }) => kind === wanted),
      );
      return {
        ...labelTies(metadata, temporalName.parse(spec?.template.spec)),
        site: temporalSite.parse(spec?.template.spec),
        parent: owner && objectKey(metadata.namespace, owner.name),
        owner: owner && { legacy: owner.kind === eventSubjects.legacyDeployments, uid: owner.uid },
      };
    }),
  value: z
    .object({
      metadata: metadata.extend({ managedFields: replicasManager }),
      spec: z.object({
        replicas: count,
        template: z.object({
          metadata: section({ annotations: strings }),
          spec: z.object({ containers: z.array(containerSpec) }),
        }),
      }),
      status: section({ readyReplicas: count, conditions }),
    })
    .transform(({ metadata, spec, status }) => ({
      name: metadata.name,
      buildId: metadata.labels[BUILD_LABEL] ?? '',
      ...(metadata.labels[GROUP_LABEL] && { group: metadata.labels[GROUP_LABEL] }),
      createdAt: metadata.creationTimestamp,
      wanted: spec.replicas ?? 1,
      ready: status.readyReplicas ?? 0,
      scaledBy: metadata.managedFields,
      conditions: status.conditions,
      containers: spec.template.spec.containers,
      annotations: Object.entries(spec.template.metadata.annotations)
        .filter(([name]) => !injectedAnnotation.test(name))
        .map(([name, value]) => ({ name, hash: fingerprint(value) })),
    })),
};

const image = z.object({ name: z.string(), image: text });
const terminated = maybe(
  z.object({ exitCode: z.number(), reason: message, startedAt: maybe(instant), finishedAt: maybe(instant) }),
);
const containerStatus = z.object({
  name: z.string(),
  imageID: text,
  restartCount: count,
  state: section({
    running: maybe(z.object({ startedAt: maybe(instant) })),
    waiting: maybe(z.object({ reason: message, message })),
    terminated,
  }),
  lastState: section({ terminated }),
});

function toContainers(
  specs: z.infer<typeof image>[],
  statuses: z.infer<typeof containerStatus>[],
  init: boolean,
  createdAt: number,
): Container[] {
  // A container that the kubelet lost track of ends with no times.
  const toExit = (wire: z.infer<typeof terminated> | undefined): Container['exit'] =>
    wire
      ? { code: wire.exitCode, reason: wire.reason, finishedAt: wire.finishedAt ?? wire.startedAt ?? createdAt }
      : null;
  return specs.map(({ name, image }) => {
    const status = statuses.find((entry) => entry.name === name);
    const { running, waiting } = status?.state ?? {};
    return {
      name,
      init,
      image: image ?? '',
      imageId: status?.imageID ?? null,
      restarts: status?.restartCount ?? 0,
      startedAt: running ? (running.startedAt ?? createdAt) : null,
      waiting: waiting ? { reason: waiting.reason ?? 'Waiting', message: waiting.message } : null,
      exit: toExit(status?.state.terminated),
      previousExit: toExit(status?.lastState.terminated),
    };
  });
}

export const podParser: Parser<Pod> = {
  ties: z
    .object({ metadata: labelled, spec: temporalName })
    .transform(({ metadata, spec }) => labelTies(metadata, spec)),
  value: z
    .object({
      metadata,
      spec: z.object({
        hostname: text,
        hostNetwork: maybe(z.boolean()),
        nodeName: text,
        containers: z.array(image),
        initContainers: many(image),
      }),
      status: section({
        phase: text,
        reason: message,
        conditions,
        containerStatuses: many(containerStatus),
        initContainerStatuses: many(containerStatus),
      }),
    })
    .transform(({ metadata, spec, status }) => ({
      name: metadata.name,
      hostname: spec.hostNetwork ? null : (spec.hostname ?? metadata.name.slice(0, 63).replace(/[-.]+$/, '')),
      buildId: metadata.labels[BUILD_LABEL] ?? '',
      createdAt: metadata.creationTimestamp,
      terminating: metadata.deletionTimestamp !== null,
      phase: status.phase ?? 'Pending',
      reason: status.reason,
      node: spec.nodeName,
      conditions: status.conditions.filter(({ type }) => type === 'Ready' || type === 'PodScheduled'),
      containers: [
        ...toContainers(spec.containers, status.containerStatuses, false, metadata.creationTimestamp),
        ...toContainers(spec.initContainers, status.initContainerStatuses, true, metadata.creationTimestamp),
      ],
    })),
};
