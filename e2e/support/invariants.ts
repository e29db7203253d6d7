import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import type { DeploymentView, TimelineEvent } from '@/lib/views';
import type { App, Dashboard } from '../lab/index';
import { apiPath, getText, pagePath, statusOf, untilHealth } from './api';
import { recordStream } from './stream-recorder';

export interface Fault {
  begin(): unknown;
  /** For a fault of Temporal: how old a reading may be, on the dashboard's own clock, and still bear a verdict. */
  readingLastsMs?: number;
  /** In how many different seconds the dashboard may still give a verdict. A second in which it is starved does not count. */
  noticedWithinSeconds?: number;
  /** Runs once the deployment is unknown. */
  meanwhile?(): Promise<unknown>;
  end(): unknown;
}

/** What must hold of a dashboard through any fault. It judges every view that the dashboard sends. */
export interface Invariants {
  /** The deployment must turn unknown, stay so while the fault lasts, and be healthy again after it with no help. */
  endure(app: App, fault: Fault): Promise<void>;
  /** From now on it is true that this build is pruned, or that the deployment is deleted or in an outage. */
  permit(app: App, claim: `pruned ${string}` | 'deleted' | 'critical'): void;
  /** For when the test itself takes the process away. */
  excuse(absence: () => Promise<unknown>): Promise<void>;
  /** The last timeline that a viewer was sent. */
  shown(app: App): TimelineEvent[];
  recovered(app: App): Promise<void>;
  /** Fails with everything that was ever wrong. */
  end(): Promise<void>;
}

/** Three of the slowest intervals, which is that of the routing. */
const OLDEST_EVIDENCE_MS = 15_000;
/** For how many views, about one a second, a deployment must stay unknown. */
const UNKNOWN_VIEWS = 5;

function isGreen({ health, workersHealthy, versions }: DeploymentView): boolean {
  return [health, ...versions.map((each) => each.health)].includes('healthy') || workersHealthy.status === 'True';
}

function isKnown(view: DeploymentView): boolean {
  return isGreen(view) || view.health !== 'unknown';
}

/** Of the newest reading of a queue, when the view was judged. */
function readingAge({ assessedAt, versions }: DeploymentView): number {
  const times = versions.flatMap(({ taskQueues }) => taskQueues).flatMap(({ readAt }) => readAt ?? []);
  return Date.parse(assessedAt) - Math.max(...times.map(Date.parse));
}

function describe({ assessedAt, health, verdict }: DeploymentView): string {
  return `${assessedAt} ${health}: ${verdict}`;
}

function claimsOf(view: DeploymentView): string[] {
  const judgedAt = Date.parse(view.assessedAt);
  const isUnproven = view.versions
    .flatMap(({ taskQueues }) => taskQueues)
    .some(({ health, readAt }) => health === 'healthy' && !(judgedAt - Date.parse(readAt ?? '') <= OLDEST_EVIDENCE_MS));
  return [
    ...view.versions.flatMap(({ phase, buildId }) => (phase === 'pruned' ? `pruned ${buildId}` : [])),
    ...(view.deletedAt ? ['deleted'] : []),
    ...(view.health === 'critical' ? ['critical'] : []),
    ...(isUnproven || (view.blind && isGreen(view)) ? ['green without evidence'] : []),
  ];
}

export async function watchInvariants(dashboard: Dashboard, apps: App[]): Promise<Invariants> {
  for (const app of apps) await untilHealth(dashboard, app, 'healthy');
  const streams = new Map(
    await Promise.all(apps.map(async (app) => [app, await recordStream(dashboard, app)] as const)),
  );
  const permitted = new Map<string, number>();
  const unanswered: string[] = [];
  let absence = { isOn: false };
  let hasEnded = false;

  const sent = <T>(app: App, type: string): T[] => streams.get(app)?.sent<T>(type) ?? [];
  const viewsSince = (app: App, at: number): DeploymentView[] =>
    sent<DeploymentView>(app, 'deployment').filter(({ assessedAt }) => Date.parse(assessedAt) > at);

  const paths = ['/', '/readyz', '/platform', ...apps.flatMap((app) => [pagePath(app), apiPath(app, '/timeline')])];
  for (const path of paths) await getText(dashboard, path);
  const visits = (async () => {
    for (let turn = 0; !hasEnded; turn++) {
      const [before, wasAway, path] = [absence, absence.isOn, paths[turn % paths.length] ?? '/'];
      await getText(dashboard, path).catch((error) => {
        if (!wasAway && before === absence) unanswered.push(`${path}: ${error} ${error.cause ?? ''}`.slice(0, 200));
      });
      await sleep(2000, null, { ref: false });
    }
  })();

  async function recovered(app: App): Promise<void> {
    const troubles = async (): Promise<string[]> => {
      const { sources, findings, historyProblem } = await statusOf(dashboard);
      return [
        ...sources.flatMap(({ name, state, optional }) => (optional || /up|absent/.test(state) ? [] : name)),
        ...findings.flatMap(({ rule, summary }) => (rule === 'SourceUnavailable' ? summary : [])),
        ...(historyProblem ? [historyProblem] : []),
      ];
    };
    await expect.poll(troubles, { intervals: [250] }).toEqual([]);
    await untilHealth(dashboard, app, 'healthy');
  }

  return {
    recovered,
    shown: (app) => sent<{ events: TimelineEvent[] }>(app, 'timeline').at(-1)?.events ?? [],
    permit: (app, claim) => void permitted.set(`${app.deploymentName} ${claim}`, Date.now()),
    async excuse(away) {
      absence = { isOn: true };
      await away();
      absence.isOn = false;
    },
    async endure(app, { begin, readingLastsMs = Infinity, noticedWithinSeconds = 6, meanwhile, end }) {
      await begin();
      const beganAt = Date.now();
      try {
        await expect.poll(() => viewsSince(app, beganAt).slice(-1).map(isKnown)).toEqual([false]);
        const unknownAt = Date.now();
        await meanwhile?.();
        // While the fault lasts, so that a page that waits for it to end fails.
        await Promise.all(paths.map((path) => getText(dashboard, path)));
        await expect.poll(() => viewsSince(app, unknownAt).length).toBeGreaterThanOrEqual(UNKNOWN_VIEWS);
        expect(viewsSince(app, unknownAt).filter(isKnown).map(describe)).toEqual([]);
        const known = viewsSince(app, beganAt).filter(isKnown);
        const seconds = new Set(known.map(({ assessedAt }) => Math.floor((Date.parse(assessedAt) - beganAt) / 1000)));
        expect(seconds.size, 'seconds with a verdict during the fault').toBeLessThanOrEqual(noticedWithinSeconds);
        const outdated = known.filter((view) => readingAge(view) > readingLastsMs);
        expect(outdated.map(describe), 'verdicts on an old reading').toEqual([]);
      } finally {
        await end();
      }
      await recovered(app);
    },
    async end() {
      hasEnded = true;
      await visits;
      for (const stream of streams.values()) stream.stop();
      expect(unanswered, 'pages that did not answer').toEqual([]);
      expect(dashboard.logs()).not.toMatch(/fault of its own|Cannot assess/);
      for (const app of apps) {
        const views = viewsSince(app, 0);
        const untrue = views.flatMap((view) =>
          claimsOf(view)
            .filter(
              (claim) => Date.parse(view.assessedAt) < (permitted.get(`${app.deploymentName} ${claim}`) ?? Infinity),
            )
            .map((claim) => `${claim}: ${view.verdict}`),
        );
        expect(views.length).toBeGreaterThan(0);
        expect([...new Set(untrue)], `untrue of ${app.deploymentName}`).toEqual([]);
      }
    },
  };
}
