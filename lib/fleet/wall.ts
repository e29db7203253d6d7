import { foldCards } from '../findings/cards';
import { compareText, plural } from '../format/text';
import { pageUrl } from '../links/urls';
import { refKey } from '../observation/ref';
import type { DeploymentSummary, Health } from '../views';
import { compareHealth, healths } from '../views/health';

export interface Tile {
  key: string;
  kind: 'owner' | 'namespace' | 'deployment';
  name: string;
  url: string;
  health: Health;
  deployments: DeploymentSummary[];
  /** Those that need attention or are unknown, worst first. */
  troubled: DeploymentSummary[];
}

type Group = Pick<Tile, 'key' | 'kind' | 'name' | 'url'>;

function byOwner({ owner, namespace }: DeploymentSummary): Group {
  return owner
    ? { key: `owner ${owner}`, kind: 'owner', name: owner, url: pageUrl.fleet({ owner }) }
    : { key: `namespace ${namespace}`, kind: 'namespace', name: `${namespace}/*`, url: pageUrl.fleet({ namespace }) };
}

function byDeployment(summary: DeploymentSummary): Group {
  return { key: refKey(summary), kind: 'deployment', name: summary.name, url: pageUrl.deployment(summary) };
}

function isTroubled({ health }: { health: Health }): boolean {
  return compareHealth(health, 'healthy') < 0;
}

function group(deployments: DeploymentSummary[], groupOf: (summary: DeploymentSummary) => Group): Tile[] {
  const tiles = new Map<string, Tile>();
  for (const summary of deployments) {
    const own = groupOf(summary);
    const tile = tiles.get(own.key) ?? { ...own, health: summary.health, deployments: [], troubled: [] };
    tiles.set(own.key, tile);
    tile.deployments.push(summary);
    if (isTroubled(summary)) tile.troubled.push(summary);
  }
  return [...tiles.values()];
}

/**
 * A tile for each owner, from deployments that come worst first. Those with no owner go by namespace.
 * Where that makes a single tile, each deployment gets its own.
 */
export function wallTiles(deployments: DeploymentSummary[]): Tile[] {
  const owners = group(deployments, byOwner);
  const tiles = owners.length > 1 ? owners : group(deployments, byDeployment);
  const calm = tiles.filter((tile) => !isTroubled(tile)).sort((a, b) => compareText(a.name, b.name));
  return [...tiles.filter(isTroubled), ...calm];
}

/** "2 critical, 1 warning, 9 healthy". */
export function tally(deployments: DeploymentSummary[]): string {
  return healths
    .map((health) => ({ health, count: deployments.filter((summary) => summary.health === health).length }))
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
