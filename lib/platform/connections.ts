import { kubectlIn } from '../format/shell';
import type { ClusterView } from '../views';

/** The command that lists every Connection to an address, of each kind that the cluster serves. */
export function listConnections(cluster: Pick<ClusterView, 'context' | 'crds'> | undefined, hostPort: string): string {
  const served = cluster?.crds.filter(({ kind, served }) => served && kind.endsWith('Connection')) ?? [];
  const kinds = new Set(['Connection', ...served.map(({ kind }) => kind)]);
  const resources = [...kinds].map((kind) => `${kind.toLowerCase()}s.temporal.io`).join(',');
  const each = '{.metadata.namespace}/{.metadata.name}{"\\n"}';
  const output = `jsonpath={range .items[?(@.spec.hostPort==${JSON.stringify(hostPort)})]}${each}{end}`;
  return kubectlIn(cluster?.context ?? null, null, 'get', resources, '--all-namespaces', '-o', output);
}
