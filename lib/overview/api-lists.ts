import { z } from 'zod';
import { limits } from '../api/limits';
import { compareFindings } from '../findings/cards';
import { filterFleet, isOwnedBy, isShown, openFindings, readFleetFilter, shows } from '../fleet/filter';
import { platformFindings } from '../fleet/view';
import { clip } from '../format/text';
import { worstFirst } from '../present/summary';
import { ruleReference } from '../rules/reference';
import { isProblem, type Problem } from '../share/problem';
import type { DeploymentSummary, Finding, Fleet, FleetFilter, StatusView } from '../views';
import { healths, severities } from '../views/health';

/** `next` is there only when a `limit` or a `cursor` was given. */
type Paged<Body> = Body & { next?: string | null };

/** A cursor holds what the list is sorted by, so it stays valid when the item that it names has gone. */
const deploymentCursor = z.object({
  health: z.enum(healths),
  cluster: z.string(),
  namespace: z.string(),
  name: z.string(),
});
const findingCursor = z.object({ severity: z.enum(severities), rule: z.string(), since: z.string(), id: z.string() });

function refusal(query: URLSearchParams, name: string, advice: string): Problem {
  const detail = `The parameter "${name}" is “${clip(query.getAll(name).join(', '), 60)}”. ${advice}`;
  return { problem: 400, title: 'Bad Request', detail, forms: [], links: [] };
}

function readFilter(query: URLSearchParams): FleetFilter | Problem {
  const repeated = ['namespace', 'q', 'show', 'limit', 'cursor'].find((name) => query.getAll(name).length > 1);
  if (repeated) return refusal(query, repeated, 'Give it once.');
  const filter = { ...readFleetFilter(query), owner: '' };
  const isKnown = filter.show === (query.get('show') ?? 'all');
  return isKnown ? filter : refusal(query, 'show', `Give one of ${shows.join(', ')}.`);
}

function readCursor<Key>(text: string, schema: z.ZodType<Key>): Key | null {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}

function pageOf<Key, Item extends Key>(
  items: Item[],
  query: URLSearchParams,
  url: string,
  schema: z.ZodType<Key>,
  compare: (a: Key, b: Key) => number,
): Paged<{ items: Item[] }> | Problem {
  const [limit, cursor] = [query.get('limit'), query.get('cursor')];
  if (limit === null && cursor === null) return { items };
  const size = Number(limit ?? limits.listItems);
  if ((limit !== null && !/^[1-9]\d*$/.test(limit)) || size > limits.listItems)
    return refusal(query, 'limit', `Give a whole number from 1 to ${limits.listItems}.`);
  const after = cursor === null ? undefined : readCursor(cursor, schema);
  if (after === null) return refusal(query, 'cursor', 'Follow "next" of the page before, as it is.');
  const rest = after ? items.filter((item) => compare(item, after) > 0) : items;
  if (rest.length <= size) return { items: rest, next: null };
  const next = new URLSearchParams(query);
  next.set('cursor', JSON.stringify(schema.parse(rest[size - 1])));
  return { items: rest.slice(0, size), next: `${url}?${next}` };
}

/** Unlike the page, the API takes several owners. */
function inScope({ deployments }: Fleet, filter: FleetFilter, owners: string[]): DeploymentSummary[] {
  const owned = deployments.filter(({ owner }) => owners.length === 0 || owners.some((each) => isOwnedBy(owner, each)));
  return filterFleet(owned, filter, ruleReference);
}

export function listDeployments(fleet: Fleet, query: URLSearchParams, url: string): Paged<Fleet> | Problem {
  const filter = readFilter(query);
  if (isProblem(filter)) return filter;
  const withDeleted = query.get('deleted') === 'true';
  const shown = inScope(fleet, filter, query.getAll('owner')).filter(
    (summary) => isShown(summary, filter.show) || (withDeleted && isShown(summary, 'deleted')),
  );
  const page = pageOf(shown, query, url, deploymentCursor, worstFirst);
  if (isProblem(page)) return page;
  const { items, ...paging } = page;
  return { deployments: items, ...paging };
}

/** As on the fleet page, a platform finding has no owner, but is listed for those whose deployments it affects. */
export function listFindings(
  fleet: Fleet,
  status: StatusView,
  query: URLSearchParams,
  url: string,
): Paged<{ findings: Finding[] }> | Problem {
  const filter = readFilter(query);
  if (isProblem(filter)) return filter;
  const owners = query.getAll('owner');
  const scope = inScope(fleet, filter, owners);
  const shown = scope.filter((summary) => isShown(summary, filter.show));
  const counted = filter.show === 'attention' ? scope.filter((summary) => isShown(summary, 'all')) : shown;
  const platform = (owners.length > 0 ? owners : ['']).flatMap((owner) =>
    platformFindings(status, counted, { ...filter, owner }, ruleReference),
  );
  const page = pageOf(openFindings(shown, platform).sort(compareFindings), query, url, findingCursor, compareFindings);
  if (isProblem(page)) return page;
  const { items, ...paging } = page;
  return { findings: items, ...paging };
}
