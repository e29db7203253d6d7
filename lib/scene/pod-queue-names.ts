import { escapeRegExp } from '../format/text';

const UUID = /[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}/i;
/** Kubernetes generates names from these characters, so that they spell no word. */
const GENERATED = '[bcdfghjklmnpqrstvwxz2456789]';
/**
 * The ReplicaSet's hash and the pod's suffix. A long name loses the end of the hash, and the dash after it. After a
 * short name, that form is as likely to be an account's number.
 */
const POD_SUFFIX = new RegExp(
  `-(${GENERATED}{6,10}-${GENERATED}{5}|(?<=[a-z\\d.-]{48})${GENERATED}{10,15})(?![a-z\\d])`,
);
/** Kubernetes keeps this much of a name before it adds a pod's five characters. */
const NAME_BASE_LENGTH = 58;

/** A name is often fitted to a house style, such as `FILES_ORDERS_7D9F_X2B4C`. */
function asKubernetesName(queue: string): string {
  return queue.toLowerCase().replaceAll('_', '-');
}

/** Such a name is usually made up by a process as it starts, and ends with it. */
export function hasUuid(queue: string): boolean {
  return UUID.test(queue);
}

/** Whether the queue's name holds the whole name of this pod or host. */
export function namesHost(queue: string, host: string): boolean {
  const name = asKubernetesName(queue);
  return name.includes(host) && new RegExp(`(?<![a-z\\d])${escapeRegExp(host)}(?![a-z\\d])`).test(name);
}

/** Whether it holds a name that Kubernetes generated for a pod, also one that is long gone. */
export function namesSomePod(queue: string, deployments: string[] = []): boolean {
  const cutShort = (name: string): RegExp =>
    new RegExp(`${escapeRegExp(`${name}-`.slice(0, NAME_BASE_LENGTH))}${GENERATED}{5,15}(?![a-z\\d])`);
  const long = deployments.filter((name) => name.length > NAME_BASE_LENGTH - 12);
  const plain = asKubernetesName(queue);
  return POD_SUFFIX.test(plain) || long.some((name) => cutShort(name).test(plain));
}

/**
 * Whether the name alone suggests a queue that belongs to one pod or process, and goes with it. `hosts` are the names
 * of known pods and their nodes.
 */
export function isPodQueueName(queue: string, hosts: string[] = []): boolean {
  return hasUuid(queue) || namesSomePod(queue) || hosts.some((host) => namesHost(queue, host));
}
