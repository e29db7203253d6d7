import { z } from 'zod';
import type { Api } from './api';
import type { Collection, Entry } from './collection';
import { pause } from './timing';

const namespaceObject = z.object({ metadata: z.object({ uid: z.string() }) });

/** The UID of each controller's namespace, which is part of the controller's identity in Temporal. */
export class NamespaceUids {
  /** By the UID of the controller's Deployment, since a namespace that is made anew has a new one. */
  private readonly uids = new Map<string, string | null>();

  constructor(
    private readonly api: Api,
    private readonly controllers: Pick<Collection<unknown>, 'all'>,
    private readonly retryMs: number,
    private readonly onFound: () => void,
  ) {}

  of(controller: Entry): string | null {
    return this.uids.get(controller.uid) ?? null;
  }

  /** Starts reading for each new controller, and forgets those that have gone. */
  update(): void {
    const controllers = this.controllers.all();
    for (const known of this.uids.keys()) if (!controllers.some(({ uid }) => uid === known)) this.uids.delete(known);
    for (const controller of controllers) if (!this.uids.has(controller.uid)) void this.read(controller);
  }

  /** The permission is optional, and may be granted at any time. */
  private async read({ namespace, uid }: Entry): Promise<void> {
    const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}`;
    this.uids.set(uid, null);
    while (!this.api.signal.aborted && this.controllers.all().some((each) => each.uid === uid)) {
      const found = await this.api.get(namespaceObject, path).catch(() => null);
      if (found) {
        this.uids.set(uid, found.metadata.uid);
        return this.onFound();
      }
      await pause(this.retryMs, this.api.signal);
    }
    this.uids.delete(uid);
  }
}
