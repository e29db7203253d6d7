import { z } from 'zod';
import type { Api } from './api';
import { toFailure } from './failure';
import { groupPath, type Resource } from './resources';

const resourceList = z.object({ resources: z.array(z.object({ name: z.string() })) });
const serverVersion = z.object({ gitVersion: z.string() });

/** The kinds in this resource's group and version. Null when the server knows no such group. Any account may ask. */
export async function servedPlurals(api: Api, resource: Resource): Promise<string[] | null> {
  try {
    const { resources } = await api.get(resourceList, groupPath(resource));
    return resources.map(({ name }) => name).filter((name) => !name.includes('/'));
  } catch (error) {
    if (toFailure(error).status === 404) return null;
    throw error;
  }
}

/** Tells a watch whether its CRD is missing, with no permission on CRDs. */
export class Discovery {
  private readonly answers = new Map<string, { askedAt: number; plurals: Promise<string[] | null> }>();

  constructor(private readonly api: Api) {}

  /** True only on proof. All the watches of a group share an answer that is younger than `maxAgeMs`. */
  async lacks(resource: Resource, maxAgeMs = 0): Promise<boolean> {
    const path = groupPath(resource);
    let answer = this.answers.get(path);
    if (!answer || performance.now() - answer.askedAt >= maxAgeMs) {
      answer = { askedAt: performance.now(), plurals: this.ask(resource).catch(() => null) };
      this.answers.set(path, answer);
    }
    return (await answer.plurals)?.includes(resource.plural) === false;
  }

  private async ask(resource: Resource): Promise<string[]> {
    const plurals = await servedPlurals(this.api, resource);
    // A 404 may come from something that is not Kubernetes.
    if (!plurals) await this.api.get(serverVersion, '/version');
    return plurals ?? [];
  }
}
