import { z } from 'zod';
import type { Addon, ControllerPod, Definition, MountFailure, Webhook } from '@/lib/observation';
import { releases } from '@/lib/releases/releases';
import { crdName, imageTag } from '@/lib/releases/versions';
import { eventParser } from '../parse/events';
import { many, maybe, metadata, section, strings, text } from '../parse/wire';
import { podParser } from '../parse/workloads';

/** Null for an object that is malformed, or none of our business. */
export type Parse<Item> = (object: unknown) => Item | null;

const INSTANCE = 'app.kubernetes.io/instance';
const namespaced = z.object({ metadata });
const clusterScoped = z.object({ name: z.string(), labels: strings, annotations: strings });

export function toControllerPod(object: unknown): ControllerPod | null {
  const pod = podParser.value.safeParse(object).data;
  const place = namespaced.safeParse(object).data?.metadata;
  return pod && place ? { ...pod, namespace: place.namespace, release: place.labels[INSTANCE] ?? null } : null;
}

export function toMountFailure(object: unknown): MountFailure | null {
  const event = eventParser.value.safeParse(object).data;
  const namespace = namespaced.safeParse(object).data?.metadata.namespace;
  return event && namespace ? { namespace, pod: event.objectName, message: event.message, lastAt: event.lastAt } : null;
}

const schemaNode = z.object({ properties: z.record(z.string(), z.unknown()) });
const definition = z.object({
  metadata: clusterScoped,
  spec: z.object({ versions: many(z.object({ schema: section({ openAPIV3Schema: z.unknown().optional() }) })) }),
});

function hasField(schema: unknown, field: string): boolean {
  const step = (node: unknown, name: string): unknown => schemaNode.safeParse(node).data?.properties[name];
  return field.split('.').reduce(step, schema) !== undefined;
}

export function toDefinition(object: unknown): Definition | null {
  const wire = definition.safeParse(object).data;
  if (!wire) return null;
  const { labels, annotations } = wire.metadata;
  const name = annotations['meta.helm.sh/release-name'];
  const namespace = annotations['meta.helm.sh/release-namespace'];
  const isHelms = labels['app.kubernetes.io/managed-by'] === 'Helm';
  return {
    name: wire.metadata.name,
    helmRelease: isHelms && name && namespace ? { namespace, name } : null,
    fields: releases
      .flatMap(({ telltale }) => (telltale && crdName(telltale.kind) === wire.metadata.name ? telltale.field : []))
      .filter((field) => wire.spec.versions.some(({ schema }) => hasField(schema.openAPIV3Schema, field))),
  };
}

const webhookConfiguration = z.object({
  metadata: clusterScoped,
  webhooks: many(
    z.object({
      failurePolicy: text,
      clientConfig: section({ caBundle: text, service: maybe(z.object({ namespace: z.string(), path: text })) }),
      rules: many(z.object({ apiGroups: many(z.string()), resources: many(z.string()) })),
    }),
  ),
});

/** Policy engines hook the same kinds, so the rules alone do not make it the controller's. */
export function toWebhook(object: unknown): Webhook | null {
  const wire = webhookConfiguration.safeParse(object).data;
  if (!wire) return null;
  const isLabelled = wire.metadata.labels['app.kubernetes.io/name'] === 'temporal-worker-controller';
  // A hook that is called by URL may rely on the system's roots.
  const hooks = wire.webhooks.filter(
    ({ clientConfig: { service } }) => service && (isLabelled || service.path?.includes('-temporal-io-')),
  );
  const namespace = hooks[0]?.clientConfig.service?.namespace;
  if (!namespace) return null;
  return {
    name: wire.metadata.name,
    namespace,
    resources: [...new Set(hooks.flatMap(({ rules }) => rules.flatMap(({ resources }) => resources)))],
    hasCaBundle: hooks.every(({ clientConfig }) => clientConfig.caBundle),
    failsClosed: hooks.some(({ failurePolicy }) => failurePolicy !== 'Ignore'),
    caFrom: wire.metadata.annotations['cert-manager.io/inject-ca-from'] ?? null,
  };
}

const deployment = z.object({
  metadata,
  spec: z.object({ template: z.object({ spec: z.object({ containers: z.array(z.object({ image: text })) }) }) }),
});

export function toAddon(object: unknown): Addon | null {
  const wire = deployment.safeParse(object).data;
  if (!wire) return null;
  const { namespace, labels } = wire.metadata;
  const version = imageTag(wire.spec.template.spec.containers[0]?.image ?? '');
  return {
    namespace,
    release: labels[INSTANCE] ?? null,
    version: version ?? labels['app.kubernetes.io/version']?.replace(/^v/, '') ?? null,
  };
}
