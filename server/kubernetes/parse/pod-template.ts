import type { Drift, TemplateArea } from '@/lib/observation';
import { BUILD_LABEL, DEPLOYMENT_LABEL } from './names';

type Fields = Record<string, unknown>;

/** One thing in a pod template that can change by itself. Its value may be a secret. */
export interface TemplatePart {
  area: TemplateArea;
  container: string | null;
  name: string;
  value: unknown;
}

const injectedVariable = /^TEMPORAL_(ADDRESS|NAMESPACE|DEPLOYMENT_NAME|WORKER_BUILD_ID|API_KEY|TLS(_\w+)?)$/;
const injectedAnnotation = /^temporal\.io\/(connection|pod-template)-spec-hash$/;
const injectedVolume = /^temporal-tls(-|$)/;

const containerSettings = `imagePullPolicy lifecycle ports resizePolicy restartPolicy restartPolicyRules securityContext
  stdin stdinOnce terminationMessagePath terminationMessagePolicy tty volumeDevices workingDir`.split(/\s+/);
const podSettings = `activeDeadlineSeconds affinity automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks
  hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride imagePullSecrets nodeName nodeSelector os
  overhead preemptionPolicy priority priorityClassName readinessGates resourceClaims resources runtimeClassName
  schedulerName schedulingGates securityContext serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain
  terminationGracePeriodSeconds tolerations topologySpreadConstraints`.split(/\s+/);

function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : {};
}

function itemsOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(fieldsOf) : [];
}

function keyed(value: unknown, key: string): [string, unknown][] {
  return itemsOf(value).flatMap((item) => (typeof item[key] === 'string' ? [[item[key], item]] : []));
}

function pick(fields: Fields, names: string[]): [string, unknown][] {
  return names.map((name) => [name, fields[name]]);
}

function toParts(area: TemplateArea, container: string | null, entries: [string, unknown][]): TemplatePart[] {
  return entries.flatMap(([name, value]) => (value == null ? [] : { area, container, name, value }));
}

function containerParts(spec: Fields): TemplatePart[] {
  const { name, image, resources, env, envFrom, volumeMounts } = spec;
  const { limits, requests, claims } = fieldsOf(resources);
  const bounds = Object.entries({ limits, requests }).flatMap(([bound, values]) =>
    Object.entries(fieldsOf(values)).map(([resource, value]): [string, unknown] => [`${bound}.${resource}`, value]),
  );
  const container = String(name);
  return [
    ...toParts('image', container, [['image', image]]),
    ...toParts('resources', container, bounds),
    ...toParts('env', container, [...keyed(env, 'name'), ['envFrom', envFrom]]),
    ...toParts('args', container, pick(spec, ['command', 'args'])),
    ...toParts('mounts', container, keyed(volumeMounts, 'mountPath')),
    ...toParts('probes', container, pick(spec, ['livenessProbe', 'readinessProbe', 'startupProbe'])),
    ...toParts('settings', container, [...pick(spec, containerSettings), ['claims', claims]]),
  ];
}

function templateParts(template: unknown): TemplatePart[] {
  const { metadata, spec } = fieldsOf(template);
  const { labels, annotations } = fieldsOf(metadata);
  const { containers, initContainers, volumes } = fieldsOf(spec);
  return [
    ...[...itemsOf(containers), ...itemsOf(initContainers)].flatMap(containerParts),
    ...toParts('volumes', null, keyed(volumes, 'name')),
    ...toParts('labels', null, Object.entries(fieldsOf(labels))),
    ...toParts('annotations', null, Object.entries(fieldsOf(annotations))),
    ...toParts('settings', null, pick(fieldsOf(spec), podSettings)),
  ];
}

function isInjected({ area, container, name, value }: TemplatePart, later: TemplatePart[]): boolean {
  switch (area) {
    case 'env':
      // The controller appends its own, beginning with the address. A variable before that is the user's.
      return injectedVariable.test(name) && !later.some((each) => each.container === container && isAddress(each));
    case 'mounts':
    case 'volumes':
      return injectedVolume.test(String(fieldsOf(value).name));
    case 'labels':
      return name === BUILD_LABEL || name === DEPLOYMENT_LABEL;
    default:
      return area === 'annotations' && injectedAnnotation.test(name);
  }
}

function isAddress({ area, name }: TemplatePart): boolean {
  return area === 'env' && name === 'TEMPORAL_ADDRESS';
}

/** Without what the controller adds. */
export function ownParts(template: unknown): TemplatePart[] {
  const parts = templateParts(template);
  const addresses = parts.flatMap((part, index) => (isAddress(part) ? { part, index } : []));
  const laterThan = (place: number): TemplatePart[] =>
    addresses.flatMap(({ part, index }) => (index > place ? part : []));
  const contentOf = (variable: Fields): unknown[] => [variable.value, variable.valueFrom];
  return parts
    .filter((part, index) => !isInjected(part, laterThan(index)))
    .map((part) =>
      part.area === 'env' && part.name !== 'envFrom' ? { ...part, value: contentOf(fieldsOf(part.value)) } : part,
    );
}

/** Gives a manager's `fieldsV1` the shape of the object. The key `.` stays where the manager made the whole item. */
function toShape(owned: unknown): unknown {
  const entries = Object.entries(fieldsOf(owned));
  const items = entries.flatMap(([key, value]) =>
    key.startsWith('k:') ? { ...fieldsOf(toShape(value)), ...listKey(key.slice(2)) } : [],
  );
  if (items.length > 0) return items;
  return Object.fromEntries(entries.map(([key, value]) => [key.replace(/^f:/, ''), toShape(value)]));
}

function listKey(json: string): Fields {
  try {
    return fieldsOf(JSON.parse(json));
  } catch {
    return {};
  }
}

/**
 * What others than the Deployment's creator have set in its pod template. The API server keeps this, so it needs
 * neither an earlier look nor the WorkerDeployment's template, which lacks the defaults and is only the target's.
 */
export function driftOf(managers: { name: string | null; at: number | null; spec: Fields }[]): Drift[] {
  const creators = managers.filter(({ spec }) => 'f:selector' in spec).map(({ name }) => name);
  if (creators.length === 0) return [];
  return managers
    .filter(({ name }) => !creators.includes(name))
    .flatMap(({ name: by, at, spec }) =>
      templateParts(toShape(spec['f:template']))
        .filter(({ name }) => name !== '.')
        .map(
          ({ value, ...part }): Drift => ({ ...part, change: '.' in fieldsOf(value) ? 'added' : 'changed', by, at }),
        ),
    );
}
