import type { Addon, ControllerPod, Definition, MountFailure, PlatformFacts, Webhook } from '@/lib/observation';
import { crdKinds } from '@/lib/releases/releases';
import { crdName } from '@/lib/releases/versions';
import type { Selection } from '../list-watch';
import { type Resource, resources } from '../resources';
import type { KubernetesSource } from '../source';
import { defaultTiming, type Timing } from '../timing';
import { toAddon, toControllerPod, toDefinition, toMountFailure, toWebhook } from './parse';
import { ServedKinds } from './served-kinds';
import { WatchGroup } from './watch-group';

const core = { group: '', version: 'v1' };
const pods: Resource = { ...core, plural: 'pods', labelSelector: resources.controllers.labelSelector };
const events: Resource = { ...core, plural: 'events' };
const definitions: Resource = { group: 'apiextensions.k8s.io', version: 'v1', plural: 'customresourcedefinitions' };
const webhooks: Resource = {
  group: 'admissionregistration.k8s.io',
  version: 'v1',
  plural: 'validatingwebhookconfigurations',
};

function deploymentsOf(name: string): Resource {
  return { group: 'apps', version: 'v1', plural: 'deployments', labelSelector: `app.kubernetes.io/name=${name}` };
}

const everywhere: Selection[] = [{ namespace: null, fieldSelector: undefined }];
// By name, because a cluster's CRDs together run to tens of megabytes.
const ourDefinitions = crdKinds.map((kind) => ({ namespace: null, fieldSelector: `metadata.name=${crdName(kind)}` }));

/** What the controller depends on. Every read is optional, and all end when the cluster's API is stopped. */
export class PlatformReader {
  private readonly served: ServedKinds;
  private readonly pods: WatchGroup<ControllerPod>;
  private readonly mountFailures: WatchGroup<MountFailure>;
  private readonly definitions: WatchGroup<Definition>;
  private readonly webhooks: WatchGroup<Webhook>;
  private readonly keda: WatchGroup<Addon>;
  private readonly certManager: WatchGroup<Addon>;
  private installed = '';

  constructor(
    private readonly kubernetes: Pick<KubernetesSource, 'api' | 'controllers'>,
    pollIntervalMs: number,
    timing: Timing = defaultTiming,
  ) {
    const { api } = kubernetes;
    this.served = new ServedKinds(api, pollIntervalMs, timing);
    this.pods = new WatchGroup(api, pods, toControllerPod, timing);
    this.mountFailures = new WatchGroup(api, events, toMountFailure, timing);
    this.definitions = new WatchGroup(api, definitions, toDefinition, timing);
    this.webhooks = new WatchGroup(api, webhooks, toWebhook, timing);
    this.keda = new WatchGroup(api, deploymentsOf('keda-operator'), toAddon, timing);
    this.certManager = new WatchGroup(api, deploymentsOf('cert-manager'), toAddon, timing);
  }

  start(): void {
    void this.served.run();
  }

  /** The first call starts the watches, and later ones follow the controller into new namespaces. */
  facts(): PlatformFacts {
    const controllers = this.kubernetes.controllers();
    const namespaces = [...new Set(controllers.map(({ namespace }) => namespace))].sort();
    const beside = (fieldSelector?: string): Selection[] =>
      namespaces.map((namespace) => ({ namespace, fieldSelector }));
    const pods = this.pods.read(beside());
    const mounts = this.mountFailures.read(beside('involvedObject.kind=Pod,reason=FailedMount'));
    const definitions = this.definitions.read(ourDefinitions);

    // In a sound upgrade the controller follows its CRDs within seconds, and an older answer would say they are missing.
    const installed = JSON.stringify([controllers.map(({ version }) => version), definitions.items.length]);
    if (installed !== this.installed) this.served.doubt();
    this.installed = installed;

    const isOurs = ({ namespace, pod }: MountFailure): boolean =>
      pods.items.some((each) => each.namespace === namespace && each.name === pod);
    return {
      controllers,
      pods,
      mountFailures: { ...mounts, items: mounts.items.filter(isOurs) },
      served: this.served.reading,
      definitions,
      webhooks: this.webhooks.read(everywhere),
      keda: this.keda.read(everywhere),
      certManager: this.certManager.read(everywhere),
    };
  }
}
