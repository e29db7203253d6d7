import { compareFindings } from '../findings/cards';
import { iso } from '../format/time';
import { refKey } from '../observation/ref';
import { affects, worstFirst } from '../present/summary';
import type { DeploymentView, Finding, SourceView } from '../views';
import { worstHealth } from '../views/health';
import { type Doubt, deploymentDoubts, holdDoubt, holdDoubts, listingDoubt } from './open-checks';
import { type Look, linkTo, type Named, type Snapshot } from './snapshot';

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

interface CheckState {
  report: CheckReport;
  /** What a longer wait could still settle. The report is final when this is empty. */
  awaited: string[];
}

function fleetDoubts({ status, clusters, now }: Snapshot, looks: Look[], named: Named | null): Doubt[] {
  const listing = listingDoubt(status, now);
  if (listing) return [listing];
  if (looks.length === 0) {
    // A wrong context or namespace must not pass for a healthy fleet.
    const what = named ? `WorkerDeployment ${named.namespace}/${named.name}` : 'WorkerDeployment to check';
    return [{ text: `There is no ${what}`, grave: true, passing: false }];
  }
  const watches = status.sources
    .filter(({ state, system }) => state === 'loading' && system === 'kubernetes')
    .map(({ name, optional }) => ({ text: `Waiting for ${name}`, grave: !optional, passing: true }));
  const controllers = clusters
    .filter(({ platform }) => [platform?.pods, platform?.served].some((reading) => reading?.coverage === 'loading'))
    .map(({ cluster }) => ({ text: `Reading the controller's state in ${cluster}`, grave: false, passing: true }));
  return [...watches, ...controllers];
}

function present({ view }: Look, doubts: Doubt[], platform: Finding[], publicUrl: string | null): CheckedDeployment {
  const grave = doubts.find((doubt) => doubt.grave);
  const health = grave ? worstHealth([view.health, 'unknown']) : view.health;
  return {
    ...view,
    health,
    verdict: health === view.health ? view.verdict : `${grave?.text}.`,
    findings: [...view.findings, ...platform.filter((finding) => affects(finding, view))].sort(compareFindings),
    url: linkTo(publicUrl, view),
    doubts: doubts.map(({ text }) => text),
  };
}

/** What `check` would answer now, and whether waiting could change that. */
export function judgeCheck(snapshot: Snapshot, named: Named | null, publicUrl: string | null): CheckState {
  const { status, now } = snapshot;
  const looks = snapshot.looks.filter(({ view }) => view.deletedAt === null);
  const matters = (finding: Finding): boolean =>
    named === null || looks.length === 0 || looks.some(({ view }) => affects(finding, view));
  const platform = status.findings.filter(matters);
  const findings = [...looks.flatMap(({ view }) => view.findings), ...platform].sort(compareFindings);
  const isCritical = findings.some(({ severity }) => severity === 'critical');

  const platformHolds = snapshot.suspected
    .filter((finding) => finding.severity !== 'info' && matters(finding))
    .filter(({ rule, cluster }) => !platform.some((open) => open.rule === rule && open.cluster === cluster))
    .map(holdDoubt);
  // Nobody should wait out a hold time to hear of an outage.
  const held = (doubts: Doubt[]): Doubt[] => doubts.map((doubt) => ({ ...doubt, passing: !isCritical }));
  const shared = [...fleetDoubts(snapshot, looks, named), ...held(platformHolds)];
  const each = looks.map((look) => ({ look, doubts: [...deploymentDoubts(look, now), ...held(holdDoubts(look))] }));
  const all = [
    ...shared,
    ...each.flatMap(({ look, doubts }) =>
      doubts.map((doubt) => ({ ...doubt, text: `${refKey(look.view)}: ${doubt.text}` })),
    ),
  ];
  return {
    awaited: all.filter(({ passing }) => passing).map(({ text }) => text),
    report: {
      result: isCritical ? 'critical' : all.some(({ grave }) => grave) ? 'unknown' : 'fine',
      checkedAt: iso(now),
      deployments: each.map(({ look, doubts }) => present(look, doubts, platform, publicUrl)).sort(worstFirst),
      findings,
      doubts: shared.map(({ text }) => text),
      sources: status.sources,
    },
  };
}
