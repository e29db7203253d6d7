import { expect, test } from 'vitest';
import { listConnections } from './connections';

test('lists the Connections of each served kind, in the cluster’s own context', () => {
  const crds = [
    { kind: 'WorkerDeployment', served: true },
    { kind: 'ClusterConnection', served: true },
    { kind: 'TemporalConnection', served: false },
  ];
  expect(listConnections({ context: 'eu', crds }, 'temporal:7233')).toMatch(
    /^kubectl --context eu get connections.temporal.io,clusterconnections.temporal.io --all-namespaces .*"temporal:7233"/,
  );
});
