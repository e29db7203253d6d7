import { z } from 'zod';
import {
  type Container,
  type ContainerSpec,
  type Fingerprint,
  hashedAreas,
  type Pod,
  type TemplateArea,
  type Workload,
} from '@/lib/observation';
import { BUILD_LABEL, DEPLOYMENT_LABEL, eventSubjects, GROUP_LABEL } from './names';
import { driftOf, ownParts } from './pod-template';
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

const TEMPLATE_HASH = 'temporal.io/pod-template-spec-hash';
const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';

const quantities = maybe(z.record(z.string(), z.coerce.string()));
const containerSpec = z.object({
  name: z.string(),
  image: text,
  resources: section({ limits: quantities, requests: quantities }),
  env,
});

const knownTemplate = z.object({
  metadata: section({ annotations: strings }),
  spec: z.object({ containers: z.array(containerSpec), initContainers: many(containerSpec) }),
});

type Template = Pick<Workload, 'containers' | 'initContainers' | 'annotations' | 'parts' | 'templateHash'>;

function toTemplate({ metadata, spec }: z.infer<typeof knownTemplate>, whole: unknown): Template {
  const parts = ownParts(whole).map(({ value, ...part }) => ({ hash: fingerprint(value), ...part }));
  const prints = (area: TemplateArea, container: string | null): Fingerprint[] =>
    parts
      .filter((part) => part.area === area && part.container === container)
      .map(({ name, hash }) => ({ name, hash }));
  const toSpec = ({ name, image, resources }: z.infer<typeof containerSpec>): ContainerSpec => ({
    name,
    image: image ?? '',
    ...(metadata.annotations[DEFAULT_CONTAINER] === name && { isDefault: true }),
    resources: Object.entries(resources).flatMap(([bound, values]) =>
      Object.entries(values ?? {}).map(([resource, value]) => ({ name: `${bound}.${resource}`, value })),
    ),
    env: prints('env', name),
    args: prints('args', name),
  });
  return {
    containers: spec.containers.map(toSpec),
    ...(spec.initContainers.length > 0 && { initContainers: spec.initContainers.map(toSpec) }),
    annotations: prints('annotations', null),
    parts: parts.filter(({ area }) => hashedAreas.some((each) => each === area)),
    ...(TEMPLATE_HASH in metadata.annotations && { templateHash: fingerprint(metadata.annotations[TEMPLATE_HASH]) }),
  };
}

const template = z.unknown().transform((whole, context) => {
  const { data, error } = knownTemplate.safeParse(whole);
  for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
  return data ? toTemplate(data, whole) : z.NEVER;
});

const managers = many(
  z
    .object({
      manager: text,
      time: maybe(instant).catch(null),
      fieldsV1: section({ 'f:spec': maybe(z.record(z.string(), z.unknown())) }),
    })
    .transform(({ manager, time, fieldsV1 }) => ({ name: manager, at: time, spec: fieldsV1['f:spec'] ?? {} })),
).transform((all) => ({
  scaledBy:
    all
      .filter(({ spec }) => 'f:replicas' in spec)
      .sort((a, b) => (a.at ?? 0) - (b.at ?? 0))
      .at(-1)?.name ?? null,
  drift: driftOf(all),
}));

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
        site: temporalSite.parse(spec?.template.spec),
        ...labelTies(metadata, temporalName.parse(spec?.template.spec)),
        parent: owner && objectKey(metadata.namespace, owner.name),
        owner: owner && { legacy: owner.kind === eventSubjects.legacyDeployments, uid: owner.uid },
      };
    }),
  value: z
    .object({
      metadata: metadata.extend({ managedFields: managers }),
      spec: z.object({
        replicas: count,
        template,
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
      scaledBy: metadata.managedFields.scaledBy,
      selector: [DEPLOYMENT_LABEL, BUILD_LABEL].map((label) => `${label}=${metadata.labels[label]}`).join(),
      conditions: status.conditions,
      ...spec.template,
      ...(metadata.managedFields.drift.length > 0 && { drift: metadata.managedFields.drift }),
    })),
};

const image = z.object({ name: z.string(), image: text, restartPolicy: text });
const terminated = maybe(
  z.object({ exitCode: z.number(), reason: message, startedAt: maybe(instant), finishedAt: maybe(instant) }),
);
const containerStatus = z.object({
  name: z.string(),
  imageID: text,
  restartCount: count,
  ready: maybe(z.boolean()),
  started: maybe(z.boolean()),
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
      ? {
          code: wire.exitCode,
          reason: wire.reason,
          finishedAt: wire.finishedAt ?? wire.startedAt ?? createdAt,
          ...(wire.startedAt !== null && { startedAt: wire.startedAt }),
        }
      : null;
  return specs.map(({ name, image, restartPolicy }) => {
    const status = statuses.find((entry) => entry.name === name);
    const { running, waiting } = status?.state ?? {};
    return {
      name,
      init,
      ...(init && restartPolicy === 'Always' && { sidecar: true }),
      ...(status?.ready != null && { ready: status.ready }),
      ...(status?.started != null && { started: status.started }),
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
        message,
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
      ...(status.message !== null && { message: status.message }),
      node: spec.nodeName,
      conditions: status.conditions.filter(({ type }) => ['Ready', 'PodScheduled', 'DisruptionTarget'].includes(type)),
      containers: [
        ...toContainers(spec.containers, status.containerStatuses, false, metadata.creationTimestamp),
        ...toContainers(spec.initContainers, status.initContainerStatuses, true, metadata.creationTimestamp),
      ],
    })),
};
