import { join } from 'node:path';
import type { Bench } from './bench';
import { launchBrowser } from './browser';
import { Dashboard } from './dashboard';
import { Fleet } from './fleet/fleet';
import { refOf } from './fleet/names';
import { Traffic } from './fleet/traffic';
import { generateModel, giveHistory } from './history/fleet-history';
import type { Options, ScenarioName } from './options';
import { progress, type Report } from './report';
import { change } from './scenarios/change';
import { churn } from './scenarios/churn';
import { coldStart, restart, untilEveryVerdict } from './scenarios/cold-start';
import { controller } from './scenarios/controller';
import { deploymentPage } from './scenarios/deployment-page';
import { fleetApi } from './scenarios/fleet-api';
import { loadAlone, loadWithViewers } from './scenarios/load';
import { pollerDrop, redBadge } from './scenarios/red-badge';
import { measureRest, type Rest, reportGrowth, reportRest, untilRest } from './scenarios/rest';
import { frozenUnderTraffic, silentPod, stalledBacklog } from './scenarios/silent';
import { typing } from './scenarios/typing';
import { type Servers, startServers } from './servers';

const UNRELATED_PODS_EACH = 10;

type Stage = Omit<Bench, 'dashboard'>;
type SmallFleet = { rest: Rest; startMs: number };

/** A fleet of that size finds its 90 days there, and whatever an earlier dashboard has added. */
function historyDir({ servers }: Stage, size: number): string {
  return join(servers.sandbox.dir, `data-${size}`);
}

async function withDashboard<T>(
  stage: Stage,
  use: (bench: Bench) => Promise<T>,
  dataDir = historyDir(stage, stage.fleet.size),
): Promise<T> {
  const { servers, options } = stage;
  const dashboard = await Dashboard.start(servers.sandbox, options.nodeFlag, [
    ...['--kubeconfig', servers.readOnlyKubeconfig, '--temporal-ui-url', servers.temporal.uiUrl],
    ...['--data-dir', dataDir],
  ]);
  progress(`The dashboard is at ${dashboard.url}, process ${dashboard.pid}`);
  return use({ ...stage, dashboard }).finally(() => dashboard.stop());
}

async function measureSmall(bench: Bench): Promise<SmallFleet> {
  const startMs = await untilEveryVerdict(bench);
  await untilRest(bench);
  return { startMs, rest: await measureRest(bench) };
}

/** What needs a quiet machine goes first, one at a time. The long waits then share the start of the churn. */
async function measureLarge(bench: Bench, small: SmallFleet | undefined): Promise<void> {
  const { options, report } = bench;
  const wants = (name: ScenarioName): boolean => options.scenarios.includes(name);
  const run = async <T>(name: ScenarioName, scenario: (bench: Bench) => Promise<T>): Promise<T | undefined> =>
    wants(name) ? report.attempt(name, () => scenario(bench)) : undefined;

  const startMs = await report.attempt('every verdict', () => untilEveryVerdict(bench));
  await run('fleet-api', fleetApi);
  await run('deployment-page', deploymentPage);
  await run('typing', typing);

  const measuresRest = wants('rest') || wants('growth');
  if (measuresRest || wants('load')) await untilRest(bench);
  const [rest, alone] = await Promise.all([
    measuresRest && report.attempt('rest', () => measureRest(bench)),
    run('load', loadAlone),
  ]);
  if (rest) reportRest(report, rest);
  if (rest && small) reportGrowth(report, small.rest, rest, [small.startMs, startMs]);
  if (alone) await run('load', () => loadWithViewers(bench, alone));

  await run('change', change);
  await run('frozen', frozenUnderTraffic);
  const deaths = await run('red-badge', redBadge);
  await Promise.all([
    deaths && run('red-badge', () => pollerDrop(bench, deaths)),
    run('silent', silentPod),
    run('silent', stalledBacklog),
    run('controller', controller),
    // Last, because it uses every deployment that the others have not taken.
    run('churn', churn),
  ]);
}

async function hold({ servers }: Bench): Promise<void> {
  console.log(`export KUBECONFIG=${servers.kubeconfig} TEMPORAL_ADDRESS=${servers.temporal.address}`);
  progress(`Temporal's UI is at ${servers.temporal.uiUrl}. Ctrl-C ends it all.`);
  await new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
}

/** Before any worker polls, because it keeps this process busy. */
async function writeHistories(stage: Stage, sizes: number[]): Promise<void> {
  const modelDir = join(stage.servers.sandbox.dir, 'model');
  await generateModel(modelDir);
  for (const size of sizes) {
    await giveHistory(
      modelDir,
      historyDir(stage, size),
      Array.from({ length: size }, (_, index) => refOf(index)),
    );
    progress(`${size} deployments have 90 days of history`);
  }
}

async function growAndMeasure(stage: Stage): Promise<void> {
  const { options, fleet, report, servers } = stage;
  const smallSize = Math.round(options.size / 10);
  const measuresSmall = options.scenarios.includes('growth') && !options.hold && !options.setUpOnly;
  if (!options.setUpOnly) await writeHistories(stage, measuresSmall ? [smallSize, options.size] : [options.size]);
  await Promise.all([fleet.prepare(), fleet.register(options.size)]);
  await fleet.addUnrelatedPods(options.size * UNRELATED_PODS_EACH);
  const growTo = async (size: number): Promise<void> => {
    await fleet.publish(size);
    await fleet.startWorking();
  };
  await growTo(smallSize);
  const small = measuresSmall
    ? await report.attempt(`rest, at ${smallSize}`, () => withDashboard(stage, measureSmall))
    : undefined;
  await growTo(options.size);
  if (options.setUpOnly) return;
  if (options.hold) return withDashboard(stage, hold);
  const startsCold = options.scenarios.includes('cold-start');
  const emptyDir = join(servers.sandbox.dir, 'empty');
  if (startsCold) await report.attempt('cold-start', () => withDashboard(stage, coldStart, emptyDir));
  await withDashboard(stage, (bench) => measureLarge(bench, small));
  if (startsCold) await report.attempt('restart', () => withDashboard(stage, restart));
}

async function versionsOf({ kube, temporal }: Servers): Promise<string[]> {
  const { gitVersion } = await kube.request<{ gitVersion: string }>('GET', '/version');
  const { serverVersion } = await temporal.call((api) => api.getSystemInfo({}));
  return [`Kubernetes ${gitVersion}`, `Temporal ${serverVersion}`];
}

/** Every scenario that needs Kubernetes and Temporal, on one fleet that grows tenfold. */
export async function runOnFleet(options: Options, report: Report): Promise<void> {
  const [servers, browser] = await Promise.all([startServers(options.temporalDb), launchBrowser()]);
  const fleet = new Fleet(servers);
  const traffic = new Traffic(servers, fleet);
  try {
    report.software.push(`Chromium ${browser.version()}`, ...(await versionsOf(servers)));
    await growAndMeasure({ options, report, servers, browser, fleet });
  } finally {
    traffic.stop();
    progress(traffic.summary);
    fleet.killWorkers();
    await Promise.all([browser.close(), servers.sandbox.close()]);
  }
}
