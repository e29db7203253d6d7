import { foldCards } from '../findings/cards';
import { compareText, plural } from '../format/text';
import { pageUrl } from '../links/urls';
import { refKey, refOf } from '../observation/ref';
import type { DeploymentSummary, Health, Tally, Tile, TroubleLine, WallOverview } from '../views';
import { compareHealth, healths } from '../views/health';

/** More than any screen has room for. */
const MOST_TILES = 150;
const MOST_LINES = 150;

type Group = Pick<Tile, 'key' | 'kind' | 'name'>;

interface Members extends Group, Pick<Tile, 'health' | 'namespace'> {
  deployments: DeploymentSummary[];
}

function byOwner({ owner, namespace }: DeploymentSummary): Group {
  return owner
    ? { key: `owner ${owner}`, kind: 'owner', name: owner }
    : { key: `namespace ${namespace}`, kind: 'namespace', name: `${namespace}/*` };
}

function byDeployment(summary: DeploymentSummary): Group {
  return { key: refKey(summary), kind: 'deployment', name: summary.name };
}

function urlOf({ kind, name, namespace, deployments: [first] }: Members): string {
  if (kind === 'deployment' && first) return pageUrl.deployment(first);
  return pageUrl.fleet(kind === 'owner' ? { owner: name } : { namespace });
}

function isTroubled({ health }: { health: Health }): boolean {
  return compareHealth(health, 'healthy') < 0;
}

function group(deployments: DeploymentSummary[], groupOf: (summary: DeploymentSummary) => Group): Members[] {
  const groups = new Map<string, Members>();
  for (const summary of deployments) {
    const own = groupOf(summary);
    const members = groups.get(own.key) ?? {
      ...own,
      health: summary.health,
      namespace: summary.namespace,
      deployments: [],
    };
    groups.set(own.key, members);
    members.deployments.push(summary);
  }
  return [...groups.values()];
}

function tallyOf(deployments: DeploymentSummary[]): Tally {
  const tally: Tally = {};
  for (const { health } of deployments) tally[health] = (tally[health] ?? 0) + 1;
  return tally;
}

/** A tile is shown only with all those before it, which then share the board's lines evenly. */
function toTile(members: Members, place: number): Tile {
  const { deployments, ...tile } = members;
  const troubled = deployments.filter(isTroubled);
  const lines = troubled
    .slice(0, Math.ceil(MOST_LINES / (place + 1)))
    .map((summary): TroubleLine => ({ ...refOf(summary), health: summary.health, ...troubleOf(summary) }));
  return { ...tile, url: urlOf(members), tally: tallyOf(deployments), troubled: troubled.length, lines };
}

/**
 * A tile for each owner, from deployments that come worst first. Those with no owner go by namespace.
 * Where that makes a single tile, each deployment gets its own.
 */
export function wallOf(deployments: DeploymentSummary[]): Pick<WallOverview, 'tiles' | 'untiled'> {
  const owners = group(deployments, byOwner);
  const tiles = owners.length > 1 ? owners : group(deployments, byDeployment);
  const calm = tiles.filter((tile) => !isTroubled(tile)).sort((a, b) => compareText(a.name, b.name));
  const all = [...tiles.filter(isTroubled), ...calm];
  return {
    tiles: all.slice(0, MOST_TILES).map(toTile),
    untiled: tallyOf(all.slice(MOST_TILES).flatMap((members) => members.deployments)),
  };
}

/** "2 critical, 1 warning, 9 healthy". */
export function describeTallies(tallies: Tally[]): string {
  return healths
    .map((health) => ({ health, count: tallies.reduce((sum, tally) => sum + (tally[health] ?? 0), 0) }))
    .filter(({ count }) => count > 0)
    .map(({ health, count }) => (health === 'warning' ? plural(count, health) : `${count} ${health}`))
    .join(', ');
}

/** What is wrong with a deployment, in the few words that carry across a room. The cause comes before the symptom. */
export function troubleOf({ health, findings, blind, verdict }: DeploymentSummary): { text: string; since?: string } {
  const [card] = foldCards(findings.filter(({ severity }) => severity === health));
  if (!card) return { text: (health === 'unknown' && blind) || verdict };
  const { lead, causes } = card;
  const text = `${lead.stale ? 'Last known: ' : ''}${(causes[0] ?? lead).title}`;
  return { text, since: lead.returnedAt ?? lead.since };
}
