import { expect, it } from 'vitest';
import { foldCards } from '../findings/cards';
import { openFindings } from '../fleet/filter';
import { foldFleet } from '../fleet/fold';
import { viewFleet } from '../fleet/view';
import { describeTallies } from '../fleet/wall';
import { troubledFleet } from '../testing/fleets';
import { briefStatus } from './brief';
import { overviewOf } from './overview';
import { overviewSearch, readOverviewQuery } from './query';

const read = (search) => readOverviewQuery(new URLSearchParams(search));
const statusWith = (findings) => ({ listing: 'synced', sources: [], findings, historyProblem: null });

function overview(deployments, search, findings = []) {
  const [query, status] = [read(search), statusWith(findings)];
  return overviewOf(viewFleet({ deployments }, status, query.filter, []), { deployments }, status, query);
}

function outageOf(deployments) {
  const { namespace, name, buildId, taskQueue, ...finding } = deployments[0].findings[0];
  const affects = deployments.map((each) => `${each.namespace}/${each.name}`);
  return { ...finding, id: 'platform', owner: null, cards: ['platform'], tasksWaiting: 1e9, affects };
}

it.each([
  ['', undefined],
  ['', 'shared'],
  ['view=wall', undefined],
  ['view=wall&owner=team-1', undefined],
])('/?%s with the key %s does not grow with the fleet', (search, key) => {
  const [small, large] = [1500, 3000].map((size) => {
    const fleet = troubledFleet(size, key);
    return JSON.stringify([overview(fleet, search, [outageOf(fleet)]), briefStatus(statusWith([outageOf(fleet)]))]);
  });
  expect(large.length).toBeLessThan(small.length * 1.02);
  expect(large.length).toBeLessThan(150_000);
});

it('counts all that it leaves out', () => {
  const fleet = troubledFleet(400, 'shared');
  const [platform, shared] = overview(fleet, '', [outageOf(fleet)]).cards;
  expect([platform.reach, platform.lead.affects.at(-1)]).toEqual([400, '395 more']);
  expect(shared).toMatchObject({ reach: 400, harm: ['16,800 waiting'], owners: expect.stringMatching(/and 9 more$/) });
  const sent = 1 + shared.causes.length + shared.related.length;
  expect(sent + shared.moreRelated).toBe(fleet.flatMap(({ findings }) => findings).length);

  const { tiles, untiled } = overview(
    fleet.map((each) => ({ ...each, owner: 'one' })),
    'view=wall',
  );
  expect(describeTallies([untiled])).toBe('250 critical');
  expect(describeTallies([untiled, ...tiles.map(({ tally }) => tally)])).toBe('400 critical');
});

it('reaches every row and problem once through its pages, and stays on the last', () => {
  const fleet = troubledFleet(250);
  const pages = [1, 2, 3].map((page) => overview(fleet, `problems=all&rowPage=${page}&problemPage=${page}`));
  const all = fleet.map(({ name }) => name).sort();
  expect(pages.flatMap(({ rows }) => rows.map(({ name }) => name)).sort()).toEqual(all);
  expect(pages.flatMap(({ cards }) => cards.map(({ lead }) => lead.name)).sort()).toEqual(all);
  expect(overview(fleet, 'rowPage=9').rowRange).toMatchObject({ page: 3, start: 200, end: 250 });
  expect(overview(fleet, 'rows=all').rows).toHaveLength(250);
});

it('sends an unfolded card wherever it ranks, by any of its findings', () => {
  const fleet = troubledFleet(50);
  const last = overview(fleet, 'problems=all').cards.at(-1);
  const { cards, moreCritical } = overview(fleet, `details.${last.causes[0].id}=all`);
  expect([cards.length, cards.at(-1).key, moreCritical]).toEqual([11, last.key, 40]);
});

it.each([undefined, 'shared'])('folds the fleet as it would all findings at once, with the key %s', (key) => {
  const fleet = [...troubledFleet(8, key).slice(0, 4), ...troubledFleet(8).slice(4)];
  const platform = [{ ...outageOf(fleet), cards: [fleet[6].name] }];
  expect(new Set(foldFleet(fleet, platform))).toEqual(new Set(foldCards(openFindings(fleet, platform))));
});

it.each([
  ['q=a&at=1&show=all&rowPage=1', 'q=a'],
  ['rowPage=-1&problemPage=1e9&rows=7&show=none', ''],
  ['details.b=all&details.a=all&steps.a=all&rows=all', 'rows=all&details.a=all&details.b=all'],
  ['view=wall&owner=x&rows=all', 'owner=x&view=wall'],
])('reads ?%s as ?%s', (given, search) => {
  expect(overviewSearch(read(given))).toBe(search);
  expect(overviewSearch(read(search))).toBe(search);
});
