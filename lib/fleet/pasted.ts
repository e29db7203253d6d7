import { limits } from '../api/limits';
import type { DeploymentSummary } from '../views';

const quotesAndStops = /^["'`“‘([<]+|["'`”’)\]>.,;:]+$/g;
/** As `kubectl` prints it before a name. */
const kindPrefix =
  /^(pods?|po|deploy(ments?)?|replicasets?|rs|(temporal)?workerdeployments?|twd|wd)(\.apps|\.temporal\.io)?\//;
/** An SDK's `pid@host@…`, whose host may have a domain. */
const identity = /^\d+@([^@.]+).*/;
/** What comes before the last part of an image's name. */
const registry = /^[^/]+\.[^/]+\/(.*\/)?(?=[^/]+:)/;
/** Older Temporal APIs write a version as `namespace/name.build`. */
const dottedVersion = /^([^/.]+\/[^/.:]+)\.(?=[^:]+$)/;

/** A name that is copied from a chat message can hold the zero-width space that keeps it from being a link. */
export function searchWords(query: string): string[] {
  const text = query.slice(0, limits.searchLength).replaceAll('\u200b', '').toLowerCase();
  return text.split(/\s+/).filter(Boolean).slice(0, limits.searchWords);
}

function namesIn(word: string): string[] {
  const bare = word.replace(quotesAndStops, '').replace(identity, '$1').replace(kindPrefix, '');
  return bare.replace(registry, '').replace(dottedVersion, '$1:').split(/[/:]/).filter(Boolean);
}

/** The words as typed, since a queue's name may hold anything, and then the names inside what other tools print. */
export function readingsOf(query: string): string[][] {
  const typed = searchWords(query);
  const names = typed.flatMap(namesIn).slice(0, limits.searchWords);
  return (names.join(' ') === typed.join(' ') ? [typed] : [typed, names]).filter((words) => words.length > 0);
}

/** The controller keeps this much of each part when a Deployment's name would be too long, and adds a hash. */
const KEPT = 10;

function hyphenated(text: string): string {
  return text.toLowerCase().replace(/[^a-z0-9]+/g, '-');
}

/**
 * The builds to which a pod, ReplicaSet or Deployment of this name would belong, whether or not it still exists.
 * A shortened name can fit several.
 */
export function buildsNamedBy(object: string, { name, builds }: DeploymentSummary): string[] {
  const text = hyphenated(`${object}-`);
  if (!text.startsWith(hyphenated(name.slice(0, KEPT)))) return [];
  const whole = builds.filter((build) => text.startsWith(hyphenated(`${name}-${build}-`)));
  if (whole.length > 0) return whole.sort((a, b) => b.length - a.length).slice(0, 1);
  return builds.filter((build) => {
    const start = hyphenated(`${name.slice(0, KEPT)}-${build.slice(0, KEPT)}-`);
    return text.startsWith(start) && /^[\da-f]{10}-/.test(text.slice(start.length));
  });
}
