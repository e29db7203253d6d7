import { assess } from '../assess';
import type { ClusterAssessment } from '../assess/cluster';
import { toSighting } from '../findings/draft';
import { lowerTracked } from '../findings/ignore';
import type { Hit } from '../findings/rule';
import { named, say, toSentence } from '../format/sentence';
import { iso } from '../format/time';
import { unwatched } from '../history/moments';
import type { DeploymentRef } from '../observation/ref';
import { unseen } from '../observation/unseen';
import { blindVerdict } from '../present/verdict';
import { sourceUnavailable } from '../rules/source-unavailable';
import type { Memory } from '../scene/memory';
import { openFindings, trackFindings } from '../scene/tracked-findings';
import type { Settings } from '../settings/settings';
import type { DeploymentView, Finding } from '../views';

/** A stretch, still open, with no word from the Rollcall that monitors a cluster. */
export interface LostMonitor {
  cluster: string;
  sinceAt: number;
  /** Set when it is we who cannot read the database. The monitor may then be well. */
  databaseProblem: string | null;
}

function hitOf({ cluster, sinceAt, databaseProblem }: LostMonitor): Hit {
  const summary = databaseProblem
    ? say`Cannot hear the Rollcall that monitors ${named(cluster)}: the database is away`
    : say`The Rollcall that monitors ${named(cluster)} has gone silent`;
  const impact = 'Everything in that cluster is shown as unknown. The workers may be fine.';
  return {
    instance: 'monitor',
    severity: 'warning',
    title: 'Monitor silent',
    summary,
    impact,
    outline: { summary: summary.text, impact },
    evidence: [{ text: databaseProblem ?? 'It no longer writes to the database.', at: sinceAt, atLabel: 'Since' }],
    nextSteps: [
      {
        text: databaseProblem
          ? 'Check the PostgreSQL server that --database-url names'
          : say`Check that Rollcall runs for ${named(cluster)}, and that its log shows no trouble with the database`,
      },
    ],
  };
}

/** The findings that were open stay so, as stale. All else that the monitor last said is withheld. */
export function silentCluster(lost: LostMonitor, open: Finding[], settings: Settings): ClusterAssessment {
  const { cluster, sinceAt } = lost;
  const hit = hitOf(lost);
  const scope = { place: { cluster, owner: null }, linkValues: { cluster }, settings, now: sinceAt };
  const tracked = trackFindings([toSighting(sourceUnavailable, hit, scope)], [], () => true, 0, sinceAt);
  const memory = lowerTracked(tracked, settings.ignoreRules, [sourceUnavailable]);
  return {
    listing: 'failed',
    sources: [
      {
        cluster,
        system: 'kubernetes',
        name: `Rollcall's monitor of ${cluster}`,
        namespaces: [],
        state: 'failed',
        optional: false,
        lastGoodAt: iso(sinceAt),
        problem: { kind: 'timeout', detail: toSentence(hit.summary).text, since: iso(sinceAt) },
        callsPerSecond: null,
        stretch: null,
      },
    ],
    findings: [...openFindings(memory), ...open.map((finding) => ({ ...finding, stale: true }))],
    memory,
  };
}

/** Judged with no facts at all, so that no badge or figure outlives its evidence. */
export function silentDeployment(
  ref: DeploymentRef,
  memory: Memory,
  sinceAt: number,
  settings: Settings,
): DeploymentView {
  const { view } = assess(unseen(ref, 'failed'), memory, settings, sinceAt);
  if (view.deletedAt) return view;
  const blind = `No word from the Rollcall that monitors ${ref.cluster}`;
  const verdict = blindVerdict(`${blind}.`);
  const unknown = unwatched(view, sinceAt);
  return {
    ...unknown,
    blind,
    ...verdict,
    workersHealthy: { ...unknown.workersHealthy, message: blind },
    versions: unknown.versions.map((version) => (version.health === 'unknown' ? { ...version, ...verdict } : version)),
  };
}
