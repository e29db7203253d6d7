import { DAY } from '@/lib/format/time';
import { Manager } from '../../lab/controller/manager';
import type { Kube, KubeObject } from '../../lab/servers/kube';
import { created, type Etcd } from './etcd';
import { TEAMS } from './names';
import { availableStatus, createNamespace, podManifest, podStatus, templateOf } from './objects';

export interface Controller {
  deployment: KubeObject;
  pod: KubeObject;
}

/** The namespaces, and a controller that looks alive. */
export async function prepareCluster(kube: Kube, etcd: Etcd): Promise<Controller> {
  const at = Date.now() - 3 * DAY;
  const deployment = { ...created(new Manager(kube).deployment, at), status: availableStatus(1, at) };
  const { namespace = '', name } = deployment.metadata;
  const template = templateOf(deployment);
  const status = podStatus(template, 'running', at);
  const pod = { ...created(podManifest(namespace, `${name}-0`, template), at), status };
  const teams = Array.from({ length: TEAMS }, (_, team) => `team-${team}`);
  await Promise.all([namespace, ...teams].map((each) => createNamespace(kube, each)));
  await etcd.put([deployment, pod]);
  return { deployment, pod };
}
