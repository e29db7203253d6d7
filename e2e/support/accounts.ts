import type { Lab } from '../lab/index';
import { readKubeconfig, saveKubeconfig } from './kubeconfig';

export interface Account {
  namespace: string;
  name: string;
}

export interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
}

/** Creates the service account, and sets what it may do in one namespace, or in all. A second call replaces the rules. */
export async function grant(lab: Lab, account: Account, rules: PolicyRule[], namespace?: string): Promise<void> {
  const apiGroup = 'rbac.authorization.k8s.io';
  const kind = namespace ? 'Role' : 'ClusterRole';
  const base = { apiVersion: `${apiGroup}/v1`, metadata: { name: `${account.namespace}-${account.name}`, namespace } };
  await lab.kube.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { ...account } });
  await lab.kube.apply({ ...base, kind, rules });
  await lab.kube.apply({
    ...base,
    kind: `${kind}Binding`,
    roleRef: { apiGroup, kind, name: base.metadata.name },
    subjects: [{ kind: 'ServiceAccount', ...account }],
  });
}

/** A kubeconfig file with a real token of the service account. */
export async function kubeconfigOf(lab: Lab, { namespace, name }: Account): Promise<string> {
  const config = readKubeconfig(lab);
  config.users[0].user.token = (await lab.kubectl('--namespace', namespace, 'create', 'token', name)).trim();
  return saveKubeconfig(lab, config);
}
