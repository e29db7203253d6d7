import { matchesAny } from '../format/text';

/** Whether a pattern, `NAMESPACE` or `CLUSTER/NAMESPACE` with `*` for any text, covers a namespace. */
export function coversNamespace(patterns: string[], cluster: string, namespace: string): boolean {
  return matchesAny(namespace, patternsIn(patterns, cluster));
}

function patternsIn(patterns: string[], cluster: string): string[] {
  return patterns.flatMap((pattern) => {
    const [first = '', namespace] = pattern.split('/');
    if (namespace === undefined) return [first];
    return matchesAny(cluster, [first]) ? [namespace] : [];
  });
}

/** What one viewer may see. */
export class Scope {
  readonly seesEverything: boolean;
  private readonly answers = new Map<string, boolean>();

  constructor(readonly patterns: string[]) {
    this.seesEverything = patterns.some((pattern) => /^(\*+\/)?\*+$/.test(pattern));
  }

  sees(cluster: string, namespace: string): boolean {
    const key = `${cluster}/${namespace}`;
    const answer = this.answers.get(key) ?? coversNamespace(this.patterns, cluster, namespace);
    this.answers.set(key, answer);
    return answer;
  }

  /** `key` is `namespace/name`. */
  seesObject(cluster: string, key: string): boolean {
    return this.sees(cluster, key.split('/')[0] ?? '');
  }

  seesPartOf(cluster: string): boolean {
    return patternsIn(this.patterns, cluster).length > 0;
  }

  seesAllOf(cluster: string): boolean {
    return patternsIn(this.patterns, cluster).some((pattern) => /^\*+$/.test(pattern));
  }
}

export function wholeScope(): Scope {
  return new Scope(['*']);
}
