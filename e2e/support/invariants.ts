import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import type { DeploymentView, TimelineEvent } from '@/lib/views';
import type { App, Dashboard } from '../lab/index';
import { apiPath, getText, pagePath, statusOf, untilHealth } from './api';
import { recordStream } from './stream-recorder';
import { eventually } from './test';

export interface Fault {
  begin(): unknown;
  /** For how long after its beginning the last evidence may still count. */
  graceMs: number;
  /** Runs once a verdict from after the grace is in. */
  meanwhile?(): Promise<unknown>;
  end(): unknown;
}

/** What must hold of a dashboard through any fault. It judges every view that the dashboard sends. */
export interface Invariants {
  /** The deployment must be unknown during the fault, and healthy again after it with no help. */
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
const patiently = expect.configure({ timeout: 120_000 });

function isGreen({ health, workersHealthy, versions }: DeploymentView): boolean {
  return [health, ...versions.map((each) => each.health)].includes('healthy') || workersHealthy.status === 'True';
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
  // A page's first visit loads its code, which holds up the monitor, and must not count against a fault's grace.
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
    await eventually.poll(troubles, { intervals: [250] }).toEqual([]);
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
    async endure(app, { begin, graceMs, meanwhile, end }) {
      await begin();
      const blindAt = Date.now() + graceMs;
      try {
        await patiently.poll(() => viewsSince(app, blindAt).length, { intervals: [500] }).toBeGreaterThan(0);
        await meanwhile?.();
        // While the fault lasts, so that a page that waits for it to end fails.
        await Promise.all(paths.map((path) => getText(dashboard, path)));
        const known = viewsSince(app, blindAt).filter((view) => isGreen(view) || view.health !== 'unknown');
        expect(known.map(({ assessedAt, health, verdict }) => `${assessedAt} ${health}: ${verdict}`)).toEqual([]);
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
