import { compareFindings } from '../findings/cards';
import { iso, SECOND } from '../format/time';
import { refKey } from '../observation/ref';
import { affects, worstFirst } from '../present/summary';
import { blindVerdict } from '../present/verdict';
import type { DeploymentView, Finding, SourceView } from '../views';
import { worstHealth } from '../views/health';
import { deploymentChecks, holdCheck, holdChecks, listingCheck, type OpenCheck } from './open-checks';
import { type DeploymentSnapshot, type FleetSnapshot, linkTo, type Named } from './snapshot';
import { SMALL_FLEET, workChecks } from './work';

/** A crash's log changes no verdict, so it gets only this long. */
const CRASH_LOG_WAIT_MS = 10 * SECOND;

export const checkExitCodes = { fine: 0, critical: 1, unknown: 3 } as const;

export interface CheckedDeployment extends DeploymentView {
  url: string | null;
  /** What was still open about it. */
  doubts: string[];
}

/** What `check --json` prints. */
export interface CheckReport {
  result: keyof typeof checkExitCodes;
  checkedAt: string;
  /** Worst first. */
  deployments: CheckedDeployment[];
  /** Of those deployments and of the platform, worst first. */
  findings: Finding[];
  /** What was still open and belongs to no one deployment. */
  doubts: string[];
  sources: SourceView[];
}

export interface CheckState {
  report: CheckReport;
  /** What a longer wait could still settle. The report is final when this is empty. */
  awaited: string[];
}

function fleetChecks(snapshot: FleetSnapshot, deployments: DeploymentSnapshot[], named: Named | null): OpenCheck[] {
  const { status, clusters } = snapshot;
  const listing = listingCheck(snapshot);
  if (listing) return [listing];
  if (deployments.length === 0) {
    // A wrong context or namespace must not pass for a healthy fleet.
    const what = named ? `WorkerDeployment ${named.namespace}/${named.name}` : 'WorkerDeployment to check';
    return [{ text: `There is no ${what}`, hidesCritical: true, transient: false }];
  }
  const watches = status.sources
    .filter(({ state, system }) => state === 'loading' && system === 'kubernetes')
    .map(({ name, optional }) => ({ text: `Waiting for ${name}`, hidesCritical: !optional, transient: true }));
  const controllers = clusters
    .filter(({ platform }) => [platform?.pods, platform?.served].some((reading) => reading?.coverage === 'loading'))
    .map(({ cluster }) => ({
      text: `Reading the controller's state in ${cluster}`,
      hidesCritical: false,
      transient: true,
    }));
  const surveys = clusters
    .flatMap(({ temporal }) => temporal)
    .filter(({ unserved, problem }) => !named && !problem && unserved?.state === 'loading')
    .map(({ namespace }) => ({
      text: `Looking for unserved task queues in ${namespace}`,
      hidesCritical: false,
      transient: true,
    }));
  return [...watches, ...controllers, ...surveys];
}

function present(
  deployment: DeploymentSnapshot,
  checks: OpenCheck[],
  platform: Finding[],
  publicUrl: string | null,
): CheckedDeployment {
  const { view } = deployment;
  const blocking = checks.find((check) => check.hidesCritical);
  const health = blocking ? worstHealth([view.health, 'unknown']) : view.health;
  return {
    ...view,
    health,
    ...(health !== view.health && blindVerdict(`${blocking?.text}.`)),
    findings: [...view.findings, ...platform.filter((finding) => affects(finding, view))].sort(compareFindings),
    url: linkTo(publicUrl, deployment),
    doubts: checks.map(({ text }) => text),
  };
}

/** What `check` would answer now, and whether waiting could change that. */
export function judgeCheck(snapshot: FleetSnapshot, named: Named | null, publicUrl: string | null): CheckState {
  const { status, now } = snapshot;
  const deployments = snapshot.deployments.filter(({ view }) => view.deletedAt === null);
  const matters = (finding: Finding): boolean =>
    named === null || deployments.length === 0 || deployments.some(({ view }) => affects(finding, view));
  const platform = status.findings.filter(matters);
  const findings = [...deployments.flatMap(({ view }) => view.findings), ...platform].sort(compareFindings);
  const isCritical = findings.some(({ severity }) => severity === 'critical');

  const platformHolds = snapshot.suspected
    .filter((finding) => finding.severity !== 'info' && matters(finding))
    .filter(({ rule, cluster }) => !platform.some((open) => open.rule === rule && open.cluster === cluster))
    .map(holdCheck);
  // Nobody should wait out a hold time to hear of an outage.
  const held = (checks: OpenCheck[]): OpenCheck[] => checks.map((check) => ({ ...check, transient: !isCritical }));
  const shared = [...fleetChecks(snapshot, deployments, named), ...held(platformHolds)];
  const isLargeFleet = named === null && deployments.length > SMALL_FLEET;
  const each = deployments.map((deployment) => ({
    deployment,
    checks: [
      ...deploymentChecks(deployment, now),
      ...workChecks(deployment, isLargeFleet, now),
      ...held(holdChecks(deployment)),
    ],
  }));
  const all = [
    ...shared,
    ...each.flatMap(({ deployment, checks }) =>
      checks.map((check) => ({ ...check, text: `${refKey(deployment.view)}: ${check.text}` })),
    ),
  ];
  const awaitsLog =
    now - snapshot.startedAt < CRASH_LOG_WAIT_MS && findings.some(({ crash }) => crash?.unread?.reason === 'pending');
  return {
    awaited: [
      ...all.filter(({ transient }) => transient).map(({ text }) => text),
      ...(awaitsLog ? ["Reading a crashed container's log"] : []),
    ],
    report: {
      result: isCritical ? 'critical' : all.some(({ hidesCritical }) => hidesCritical) ? 'unknown' : 'fine',
      checkedAt: iso(now),
      deployments: each
        .map(({ deployment, checks }) => present(deployment, checks, platform, publicUrl))
        .sort(worstFirst),
      findings,
      doubts: shared.map(({ text }) => text),
      sources: status.sources,
    },
  };
}
