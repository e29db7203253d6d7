import { runBadBuild } from './bad-build';
import { runOnHistory } from './history/history-run';
import type { Options } from './options';
import type { Report } from './report';
import { changedRouting } from './scenarios/changed-routing';
import { deadWatch } from './scenarios/dead-watch';
import { deletions } from './scenarios/deletions';
import { fleetPage } from './scenarios/fleet-page';
import { largeFleet } from './scenarios/large-fleet';
import { runLoopingClients } from './scenarios/looping-clients';
import { restingReads } from './scenarios/resting-reads';
import { runStalledReaders } from './scenarios/stalled-readers';
import { runTakeover } from './takeover';

type Run = (options: Options, report: Report) => Promise<void>;

/** The scenarios that start servers of their own, by name. They run one at a time, in this order. */
export const runs = {
  history: runOnHistory,
  takeover: (_, report) => runTakeover(report),
  'bad-build': runBadBuild,
  'fleet-page': fleetPage,
  'large-fleet': largeFleet,
  'looping-clients': runLoopingClients,
  'stalled-readers': runStalledReaders,
  'changed-routing': changedRouting,
  'resting-reads': restingReads,
  'dead-watch': deadWatch,
  deletions,
} satisfies Record<string, Run>;
