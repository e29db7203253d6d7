import { z } from 'zod';
import type { Api } from './api';
import { Failure } from './failure';
import { groupPath, type Resource } from './resources';

export const resourceList = z.object({ resources: z.array(z.object({ name: z.string() })) });
const serverVersion = z.object({ gitVersion: z.string() });

/** Which kinds a cluster serves. Any account may ask, so this needs no permission on CRDs. */
export class Discovery {
  private readonly answers = new Map<string, { askedAt: number; plurals: Promise<string[] | null> }>();

  constructor(private readonly api: Api) {}

  /** True only on proof. All the watches of a group share an answer that is younger than `maxAgeMs`. */
  async lacks(resource: Resource, maxAgeMs = 0): Promise<boolean> {
    const path = groupPath(resource);
    let answer = this.answers.get(path);
    if (!answer || performance.now() - answer.askedAt >= maxAgeMs) {
      answer = { askedAt: performance.now(), plurals: this.ask(path) };
      this.answers.set(path, answer);
    }
    return (await answer.plurals)?.includes(resource.plural) === false;
  }

  private async ask(path: string): Promise<string[] | null> {
    try {
      return (await this.api.get(resourceList, path)).resources.map(({ name }) => name);
    } catch (error) {
      if (!(error instanceof Failure) || error.status !== 404) return null;
      // A 404 may come from something that is not Kubernetes.
      return this.api.get(serverVersion, '/version').then(
        () => [],
        () => null,
      );
    }
  }
}
