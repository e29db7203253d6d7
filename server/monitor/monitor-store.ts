import type { ClusterAssessment } from '@/lib/assess/cluster';
import type { DeploymentRef } from '@/lib/observation/ref';
import type { DeploymentView } from '@/lib/views';
import { readStoredState, type StoredState } from '../store/reads';
import type { Db } from '../store/schema';
import { saveAll, type Write } from '../store/writes';

/** Where a monitor's work is kept. What it is told to share goes to other replicas with the next `save`. */
export interface MonitorStore {
  load(): Promise<StoredState>;
  save(writes: Write[]): Promise<void>;
  shareDeployment?(view: DeploymentView, listed: boolean, timelineChanged: boolean): void;
  shareCluster?(cluster: string, assessment: ClusterAssessment): void;
  unshare?(ref: DeploymentRef): void;
}

export function localStore(db: Db): MonitorStore {
  return { load: () => readStoredState(db), save: (writes) => saveAll(db, writes) };
}
