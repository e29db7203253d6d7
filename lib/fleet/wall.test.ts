import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { foldCards } from '../findings/cards';
import { MINUTE } from '../format/time';
import { summarise, worstFirst } from '../present/summary';
import { settled } from '../testing/world';
import { describeTallies, troubleOf, wallOf } from './wall';
import { layOutWall, wallSizes } from './wall-layout';
import { wallNotices } from './wall-notices';

const summary = (name, health, owner = null, namespace = 'shop') => ({
  cluster: 'eu',
  namespace,
  name,
  health,
  owner,
  findings: [],
});
const wallTiles = (deployments) => wallOf(deployments).tiles;
const fleetOf = (count, healthOf, ownerOf) =>
  Array.from({ length: count }, (_, index) => summary(`d${index}`, healthOf(index), ownerOf(index))).sort(worstFirst);
const placedIn = ({ zones }) => zones.flatMap(({ tiles }) => tiles);
const landscape = { width: 78, height: 37 };

describe('tiles', () => {
  const described = (deployments) =>
    wallTiles(deployments).map(({ kind, name, health }) => `${kind} ${name} ${health}`);

  it('go by owner, or else by namespace: the troubled as they come, then the calm by name', () => {
    expect(
      described([
        summary('a', 'critical', 'money'),
        summary('b', 'critical', null, 'mail'),
        summary('c', 'unknown', 'growth'),
        summary('d', 'healthy', 'search'),
        summary('e', 'healthy', 'growth'),
        summary('f', 'idle', 'mail'),
      ]),
    ).toEqual([
      'owner money critical',
      'namespace mail/* critical',
      'owner growth unknown',
      'owner mail idle',
      'owner search healthy',
    ]);
  });

  it('go by deployment for one owner', () => {
    expect(described([summary('b', 'warning', 'money'), summary('a', 'healthy', 'money')])).toEqual([
      'deployment b warning',
      'deployment a healthy',
    ]);
  });

  it('count each health, worst first', () => {
    expect(
      describeTallies([
        { healthy: 1, warning: 1 },
        { critical: 1, warning: 1 },
      ]),
    ).toBe('1 critical, 2 warnings, 1 healthy');
  });

  it('name the cause of an outage, and what cannot be seen', () => {
    const broken = settled();
    broken.build('v1').crashLoop(137, 'OOMKilled');
    expect(troubleOf(summarise(broken.run(3 * MINUTE).view))).toEqual({
      text: 'Out of memory',
      since: broken.finding('NoActivePollers').since,
    });
    const blind = Object.assign(settled(), { temporalDown: true }).run(3 * MINUTE);
    expect(troubleOf(summarise(blind.view))).toEqual({ text: expect.stringContaining('Temporal') });
  });
});

describe('layout', () => {
  it('names eight problems among 80 deployments, and still shows all 15 owners', () => {
    const deployments = fleetOf(
      80,
      (index) => (index < 8 ? 'critical' : 'healthy'),
      (index) => `team-${index % 15}`,
    );
    const layout = layOutWall(wallTiles(deployments), landscape);
    expect(placedIn(layout).map(({ named }) => named)).toEqual([...Array(8).fill(1), ...Array(7).fill(0)]);
  });

  it('gives the whole board to one owner’s 50 problems, and only counts 59 calm owners', () => {
    const deployments = fleetOf(
      5000,
      (index) => (index % 60 === 0 && index < 3000 ? 'critical' : 'healthy'),
      (index) => `team-${index % 60}`,
    );
    const layout = layOutWall(wallTiles(deployments), landscape);
    expect(placedIn(layout)[0].named).toBe(50);
    expect(layout.left.length).toBeGreaterThan(45);
  });

  it('accounts for every tile in order, fits its lines, and never shows calm in place of trouble', () => {
    const health = fc.constantFrom('critical', 'warning', 'unknown', 'healthy', 'healthy', 'healthy', 'idle');
    const member = fc.record({ health, owner: fc.nat(70) });
    const board = fc.record({ width: fc.double({ min: 20, max: 160, noNaN: true }), height: fc.nat(80) });
    const fleets = fc.tuple(fc.array(member, { maxLength: 300, size: 'max' }), fc.integer({ min: 1, max: 70 }));
    fc.assert(
      fc.property(fleets, board, ([members, owners], box) => {
        const deployments = members.map((each, index) => summary(`d${index}`, each.health, `o${each.owner % owners}`));
        const tiles = wallTiles(deployments.sort(worstFirst));
        const layout = layOutWall(tiles, box);
        const placed = placedIn(layout);
        expect([...placed.map(({ tile }) => tile), ...layout.left].map(({ key }) => key)).toEqual(
          tiles.map(({ key }) => key),
        );
        if (placed.some(({ tile }) => tile.troubled === 0))
          expect(placed.filter(({ tile, named }) => named < tile.troubled)).toEqual([]);
        const { frame, line, more, gap } = wallSizes;
        for (const { tiles: own, rows, height, scale, lineColumns } of layout.zones) {
          for (const { tile, named } of own) {
            const rest = named > 0 && named < tile.troubled ? more : 0;
            const needed = (frame + Math.ceil(named / lineColumns) * line + rest) * scale;
            expect(rows * (needed + gap) - gap).toBeLessThan(height + 0.01);
          }
        }
      }),
      { numRuns: 500 },
    );
  });
});

describe('notices', () => {
  const status = { listing: 'synced', sources: [], findings: [], historyProblem: null };
  const scope = [summary('a', 'healthy')];
  const finding = (rule, severity, more = {}) => ({
    id: rule,
    summary: rule,
    cluster: 'eu',
    since: '',
    cards: [rule],
    explainedBy: [],
    ...{ rule, severity, ...more },
  });
  const texts = (view, more) =>
    wallNotices({ cards: [], scope, ...view }, { ...status, ...more }).map(({ text }) => text);

  it('are none for a sound platform, and leave a deployment’s problem to its tile', () => {
    const cards = foldCards([finding('GateFailed', 'warning', { name: 'a' }), finding('Outdated', 'info')]);
    expect(texts({ cards })).toEqual([]);
  });

  it('put an incomplete list before the platform’s problems', () => {
    const cards = foldCards([finding('Expiring', 'warning'), finding('Down', 'critical', { stale: true })]);
    expect(texts({ cards }, { listing: 'failed', historyProblem: 'The disk is full' })).toEqual([
      expect.stringContaining('may be incomplete'),
      'Last known: Down',
      'Expiring',
      'History is not being kept',
    ]);
  });

  it('tell of a controller that is down before its finding opens, and of a filter that finds nothing', () => {
    const clusters = [{ cluster: 'eu', controllers: [{ freezesStatuses: true }] }];
    expect(texts({}, { clusters })).toEqual(['The controller is down']);
    expect(texts({ scope: [] }, { clusters })).toEqual(['There is no deployment to show']);
  });
});
