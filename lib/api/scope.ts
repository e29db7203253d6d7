import { globOf, matchesAny } from '../format/text';

/** What one viewer may see. A pattern is `NAMESPACE` or `CLUSTER/NAMESPACE`, with `*` for any text. */
export class Scope {
  readonly seesEverything: boolean;
  /** By cluster. A request asks about every deployment, so patterns are compiled once. */
  private readonly shares = new Map<string, { globs: RegExp[]; isWhole: boolean }>();

  constructor(readonly patterns: string[]) {
    this.seesEverything = patterns.some((pattern) => /^(\*+\/)?\*+$/.test(pattern));
  }

  sees(cluster: string, namespace: string): boolean {
    return this.shareOf(cluster).globs.some((glob) => glob.test(namespace));
  }

  /** `key` is `namespace/name`. */
  seesObject(cluster: string, key: string): boolean {
    return this.sees(cluster, key.split('/')[0] ?? '');
  }

  seesPartOf(cluster: string): boolean {
    return this.shareOf(cluster).globs.length > 0;
  }

  seesAllOf(cluster: string): boolean {
    return this.shareOf(cluster).isWhole;
  }

  private shareOf(cluster: string): { globs: RegExp[]; isWhole: boolean } {
    const known = this.shares.get(cluster);
    if (known) return known;
    const namespaces = this.patterns.flatMap((pattern) => {
      const [first = '', namespace] = pattern.split('/');
      if (namespace === undefined) return [first];
      return matchesAny(cluster, [first]) ? [namespace] : [];
    });
    const share = { globs: namespaces.map(globOf), isWhole: namespaces.some((pattern) => /^\*+$/.test(pattern)) };
    this.shares.set(cluster, share);
    return share;
  }
}

export function wholeScope(): Scope {
  return new Scope(['*']);
}
