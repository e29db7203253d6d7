import type { Tile } from '../views';

/** Every length here is in em of the smallest text that can be read across a room. */
export interface Box {
  width: number;
  height: number;
}

/** What the tiles are drawn with. `frame` is a tile's padding, name and tally. */
export const wallSizes = { gap: 0.5, frame: 4, line: 2.7, more: 1.3 };
const NARROWEST = { plain: 12, withLines: 15 };
const scales = [3, 2.4, 2, 1.7, 1.4, 1.2, 1];

export interface Zone {
  height: number;
  columns: number;
  rows: number;
  /** How much larger than the smallest its text is. */
  scale: number;
  /** Within one tile. */
  lineColumns: number;
  /** Each with how many of its troubled deployments it names. */
  tiles: { tile: Tile; named: number }[];
}

export interface WallLayout {
  zones: Zone[];
  /** Those that are only counted. */
  left: Tile[];
}

function fitting(length: number, each: number): number {
  return Math.max(0, Math.floor((length + wallSizes.gap) / (each + wallSizes.gap) + 1e-6));
}

function capacity({ width, height }: Box, withLines: boolean): number {
  const { frame, line, more } = wallSizes;
  return withLines
    ? fitting(width, NARROWEST.withLines) * fitting(height, frame + line + more)
    : fitting(width, NARROWEST.plain) * fitting(height, frame);
}

function namedIn({ tiles }: Zone): number {
  return tiles.reduce((sum, { named }) => sum + named, 0);
}

function tryGrid(tiles: Tile[], box: Box, columns: number, scale: number, withLines: boolean): Zone | [] {
  const { gap, frame, line, more } = wallSizes;
  const rows = Math.ceil(tiles.length / columns);
  const width = ((box.width + gap) / columns - gap) / scale + 1e-6;
  const spare = ((box.height + gap) / rows - gap) / scale - frame + 1e-6;
  if (width < NARROWEST[withLines ? 'withLines' : 'plain'] || spare < 0) return [];
  const most = Math.max(...tiles.map(({ troubled }) => troubled));
  const needed = Math.ceil(most / Math.max(1, Math.floor(spare / line)));
  const lineColumns = Math.max(1, Math.min(needed, Math.floor(width / NARROWEST.withLines)));
  const room = (height: number): number => (withLines ? lineColumns * Math.max(0, Math.floor(height / line)) : 0);
  const filled = tiles.map((tile) => {
    const { troubled, lines } = tile;
    const namesAll = troubled <= Math.min(lines.length, room(spare));
    return { tile, named: namesAll ? troubled : Math.min(lines.length, room(spare - more)) };
  });
  if (withLines && filled.some(({ named }) => named === 0)) return [];
  return { height: box.height, columns, rows, scale, lineColumns, tiles: filled };
}

/** The grid that names the most trouble, then has the largest text, then leaves the fewest holes. */
function arrange(tiles: Tile[], box: Box, withLines: boolean, largest = Infinity): Zone[] {
  const allowed = scales.filter((scale) => scale <= largest);
  return tiles
    .flatMap((_, index) => allowed.flatMap((scale) => tryGrid(tiles, box, index + 1, scale, withLines)))
    .sort((a, b) => namedIn(b) - namedIn(a) || b.scale - a.scale || a.columns * a.rows - b.columns * b.rows)
    .slice(0, 1);
}

/** The first of `large` with lines, above a strip of this height with the first of `small`. */
function split(all: Tile[], large: Tile[], small: Tile[], board: Box, strip: number): WallLayout {
  const upper = { ...board, height: board.height - (strip > 0 ? strip + wallSizes.gap : 0) };
  const lower = { ...board, height: strip };
  const above = large.slice(0, capacity(upper, true));
  const below = small.filter((tile) => !above.includes(tile)).slice(0, capacity(lower, false));
  const first = arrange(above, upper, true);
  return {
    zones: [...first, ...arrange(below, lower, false, first[0]?.scale)],
    left: all.slice(above.length + below.length),
  };
}

/** Fits tiles, which come worst first, on a board. A calm one gets room only once every troubled deployment is named. */
export function layOutWall(tiles: Tile[], board: Box): WallLayout {
  const troubled = tiles.filter((tile) => tile.troubled > 0);
  const calm = tiles.slice(troubled.length);
  if (troubled.length === 0) return split(tiles, [], calm, board, board.height);
  if (troubled.length > capacity(board, true)) return split(tiles, troubled, troubled, board, board.height / 2);

  const { frame, gap } = wallSizes;
  const wanted = Math.ceil(calm.length / Math.max(1, fitting(board.width, NARROWEST.plain)));
  const rows = Math.min(wanted, fitting(board.height * 0.7, frame));
  const strips = Array.from({ length: rows }, (_, index) => (rows - index) * (frame + gap) - gap);
  if (rows > 0 && (strips[0] ?? 0) < board.height / 3) strips.unshift(board.height / 3);
  const total = troubled.reduce((sum, tile) => sum + tile.troubled, 0);
  const namesAll = ({ zones: [first] }: WallLayout): boolean => first !== undefined && namedIn(first) === total;
  const shared = strips.map((strip) => split(tiles, troubled, calm, board, strip)).find(namesAll);
  return shared ?? split(tiles, troubled, [], board, 0);
}
