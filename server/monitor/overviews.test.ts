import { setImmediate as turn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, it, onTestFinished, vi } from 'vitest';
import { restrictDashboard } from '@/lib/access/dashboard';
import { Scope, wholeScope } from '@/lib/api/scope';
import { MINUTE } from '@/lib/format/time';
import { applyPatch } from '@/lib/overview/patch';
import { readOverviewQuery } from '@/lib/overview/query';
import { troubledFleet } from '@/lib/testing/fleets';
import { Overviews } from './overviews';

const query = (search = '') => readOverviewQuery(new URLSearchParams(search));

const status = { now: '2026-01-01T00:00:00Z', listing: 'synced', sources: [], findings: [], historyProblem: null };

function rig(size) {
  const listeners = new Set();
  let fleet = { deployments: troubledFleet(size) };
  const overviews = new Overviews({
    status: () => status,
    fleet: () => fleet,
    subscribe: (_, send) => {
      listeners.add(send);
      return () => listeners.delete(send);
    },
  });
  const whole = {
    overview: (asked, at, scope = wholeScope()) => overviews.get(asked, at, scope),
    followOverview: (asked, send, end, scope = wholeScope()) => overviews.follow(asked, send, end, scope),
  };
  const tell = (type) => [...listeners].map((send) => send({ type }));
  return {
    whole,
    listeners,
    tell,
    change(name, edit) {
      fleet = { deployments: fleet.deployments.map((each) => (each.name === name ? edit(each) : each)) };
      tell('summary');
    },
    async follow(search, dashboard = whole, onEvent = () => {}) {
      const page = { events: [], shown: undefined };
      const receive = (event) => {
        page.events.push(event);
        if (event.type === 'overview') page.shown = event.data;
        if (event.type === 'overview-patch') page.shown = applyPatch(page.shown, structuredClone(event.data));
        onEvent(event);
      };
      page.leave = dashboard.followOverview(query(search), receive, () => {});
      onTestFinished(page.leave);
      await vi.waitFor(() => expect(page.shown).toBeDefined(), { timeout: 10_000, interval: 5 });
      return page;
    },
  };
}

const until = (check) => vi.waitFor(check, { timeout: 10_000 });
const backlog = (tasksWaiting) => (summary) => ({
  ...summary,
  findings: summary.findings.map((each) => (each.taskQueue ? { ...each, tasksWaiting } : each)),
});
const recovered = (summary) => ({ ...summary, health: 'healthy', findings: [] });

it('sends one row for a change to one deployment, as the same event to all who ask the same', async () => {
  const { follow, change } = rig(300);
  const [first, second] = [await follow(''), await follow('at=&unknown=1')];
  const before = first.shown.rows;
  change(before[40].name, (summary) => ({ ...summary, failingPercentage: 7 }));
  await until(() => expect(second.shown.rows[40].failingPercentage).toBe(7));
  expect(first.events.map(({ type }) => type)).toEqual(['status', 'overview', 'overview-patch']);
  expect(first.events[2].data).toBe(second.events[2].data);
  expect(Object.keys(first.events[2].data)).toEqual(['rows']);
  expect(first.shown.rows.filter((row, place) => row !== before[place])).toHaveLength(1);
});

it('keeps the order of cards while backlogs wobble, for a page that opens later too', async () => {
  const { follow, change, whole } = rig(30);
  const page = await follow('');
  const [worst, next] = page.shown.cards.map(({ lead }) => lead.name);
  change(next, backlog(60));
  await until(() => expect(page.shown.cards[1].harm).toContain('60 waiting'));
  expect((await whole.overview(query(), null)).overview.cards[0].lead.name).toBe(worst);
  change(next, backlog(6000));
  await until(() => expect(page.shown.cards[0].lead.name).toBe(next));
});

it('goes on telling of a row that has dropped off the page', async () => {
  const { follow, change } = rig(300);
  const page = await follow('');
  const { name } = page.shown.rows[5];
  change(name, recovered);
  await until(() => expect(page.shown.rows.slice(100)).toMatchObject([{ name, health: 'healthy' }]));
  change(name, (summary) => ({ ...summary, health: 'unknown' }));
  await until(() => expect(page.shown.rows.slice(100)).toMatchObject([{ name, health: 'unknown' }]));
});

it('never gives one scope what it computed for another', async () => {
  const { follow, whole } = rig(100);
  const team = restrictDashboard(whole, new Scope(['space-7']));
  for (const search of ['', 'view=wall', 'q=service']) {
    expect((await follow(search)).shown.headline).toMatch(/^100 of 100/);
    for (const shown of [(await team.overview(query(search), null)).overview, (await follow(search, team)).shown]) {
      expect(shown.headline).toMatch(/^2 of 2 /);
      expect(new Set(JSON.stringify(shown).match(/space-\d+/g))).toEqual(new Set(['space-7']));
    }
  }
});

it('vouches for no page before it has the latest changes', async () => {
  const { follow, change, tell } = rig(3);
  const page = await follow('');
  change('service-0001', recovered);
  tell('status');
  await until(() => expect(page.events).toHaveLength(4));
  expect(page.events.slice(2).map(({ type }) => type)).toEqual(['overview-patch', 'status']);
});

it('lets other work run between any two filters, and stops listening when the last viewer leaves', async () => {
  const { follow, change, listeners } = rig(3);
  const order = [];
  const note = ({ type }) => {
    if (type !== 'overview-patch') return;
    order.push('filter');
    setImmediate(() => order.push('other'));
  };
  const pages = await Promise.all(['s', 'se', 'ser', 'serv'].map((q) => follow(`q=${q}`, undefined, note)));
  change('service-0001', recovered);
  expect(order).toEqual([]);
  await until(() => expect(order).toEqual(Array(4).fill(['filter', 'other']).flat()));
  for (const page of pages) page.leave();
  expect(listeners.size).toBe(0);
});

it('holds the fleets of only a few instants, and none once nobody has asked for a while', async () => {
  setFlagsFromString('--expose-gc');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const made = [];
  const fleet = () => {
    const fresh = { deployments: troubledFleet(1) };
    made.push(new WeakRef(fresh));
    return fresh;
  };
  const countHeld = async () => {
    await turn();
    runInNewContext('gc')();
    return made.filter((each) => each.deref()).length;
  };
  const overviews = new Overviews({ status: () => status, fleet, fleetAt: async () => ({ status, fleet: fleet() }) });
  for (let at = 0; at < 20; at++) await overviews.get(query(), at, wholeScope());
  await overviews.get(query(), null, wholeScope());
  expect(await countHeld()).toBe(3 + 1);

  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 2 * MINUTE);
  onTestFinished(() => clock.mockRestore());
  vi.advanceTimersByTime(2 * MINUTE);
  expect(await countHeld()).toBe(0);
  expect(await overviews.get(query(), null, wholeScope())).not.toBeNull();
});
