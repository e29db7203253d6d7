import { memo, type ReactNode, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { Ending } from '@/components/ui/ending';
import { Icon } from '@/components/ui/icon';
import { PageLink } from '@/components/ui/links';
import { tones } from '@/components/ui/status-styles';
import { Ago } from '@/components/ui/time';
import { describeTallies } from '@/lib/fleet/wall';
import { type Box, layOutWall, wallSizes } from '@/lib/fleet/wall-layout';
import { pageUrl } from '@/lib/links/urls';
import { refKey } from '@/lib/observation/ref';
import type { Health, Tally, Tile, TroubleLine } from '@/lib/views';
import { healths } from '@/lib/views/health';

export const wallFills: Record<Health, string> = {
  critical: 'bg-alarm text-on-alarm',
  warning: 'bg-caution text-on-caution',
  unknown: 'bg-sunken outline-dashed outline-[0.1em] -outline-offset-[0.1em] outline-muted',
  healthy: 'bg-healthy-soft text-healthy',
  idle: 'bg-sunken text-muted',
};

/** A 16:9 screen's, until the browser has measured its own. */
const USUAL_BOARD: Box = { width: 78, height: 37 };

interface LineProps {
  line: TroubleLine;
  /** Its tile already bears its name. */
  isAlone: boolean;
  lostAt: string | undefined;
}

function Line({ line, isAlone, lostAt }: LineProps): ReactNode {
  const { text, since } = line;
  const age = since && <Ago at={since} from={lostAt} suffix="" />;
  return (
    <li data-trouble={refKey(line)} className="min-w-0 pt-[0.3em]" style={{ height: `${wallSizes.line}em` }}>
      {!isAlone && (
        <PageLink href={pageUrl.deployment(line)} title={refKey(line)} className="flex items-center font-semibold">
          <Icon name={tones[line.health].icon} className="mr-[0.3em]" />
          <span className="sr-only">{tones[line.health].label}: </span>
          <Ending name={line.name} />
        </PageLink>
      )}
      {isAlone ? (
        <p className="line-clamp-2 font-semibold">
          {text} {age && <span className="font-normal">· {age}</span>}
        </p>
      ) : (
        <p className="flex gap-[0.3em]">
          <span className="truncate">{text}</span> {age && <span className="shrink-0">· {age}</span>}
        </p>
      )}
    </li>
  );
}

interface TileProps extends Pick<LineProps, 'lostAt'> {
  tile: Tile;
  named: number;
  scale: number;
  lineColumns: number;
}

function WallTile({ tile, named, scale, lineColumns, lostAt }: TileProps): ReactNode {
  const { kind, name, url, namespace, tally, troubled, lines } = tile;
  const health = lostAt ? 'unknown' : tile.health;
  const isAlone = kind === 'deployment';
  return (
    <li
      data-tile={name}
      data-health={health}
      className={`relative min-w-0 overflow-hidden rounded-[0.4em] px-[0.7em] py-[0.5em] ${wallFills[health]}`}
      style={{ fontSize: `${scale}em` }}
    >
      <h2 className="flex items-center text-[1.5em] font-bold tracking-tight">
        <Icon name={tones[health].icon} className="mr-[0.25em]" />
        <PageLink href={url} title={name} className="flex min-w-0">
          <Ending name={name} />
        </PageLink>
      </h2>
      <p className="truncate">
        {lostAt && 'Was: '}
        {isAlone ? `${tones[tile.health].label} · ${namespace}` : describeTallies([tally])}
      </p>
      {named > 0 && (
        <ul className="grid gap-x-[1em]" style={{ gridTemplateColumns: `repeat(${lineColumns}, minmax(0, 1fr))` }}>
          {lines.slice(0, named).map((line) => (
            <Line key={refKey(line)} line={line} isAlone={isAlone} lostAt={lostAt} />
          ))}
        </ul>
      )}
      {named > 0 && named < troubled && (
        <PageLink href={url} className="block font-semibold">
          and {troubled - named} more
        </PageLink>
      )}
    </li>
  );
}

interface Props extends Pick<LineProps, 'lostAt'> {
  tiles: Tile[];
  untiled: Tally;
  children: ReactNode;
}

/** The tiles that fit, and a last line that counts the others and ends with `children`. */
export const WallBoard = memo(function WallBoard({ tiles, untiled, lostAt, children }: Props): ReactNode {
  const board = useRef<HTMLDivElement>(null);
  const [box, setBox] = useState(USUAL_BOARD);
  useLayoutEffect(() => {
    const element = board.current;
    if (!element) return;
    const observer = new ResizeObserver(() => {
      const em = Number.parseFloat(getComputedStyle(element).fontSize);
      setBox({ width: element.clientWidth / em, height: element.clientHeight / em });
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const { zones, left } = useMemo(() => layOutWall(tiles, box), [tiles, box]);
  const gap = `${wallSizes.gap}em`;
  const hidden = [...left.map(({ tally }) => tally), untiled];
  const worst = healths.find((health) => hidden.some((tally) => tally[health]));
  return (
    <>
      <div ref={board} className="flex min-h-0 flex-1 flex-col overflow-hidden" style={{ gap }}>
        {zones.map(({ tiles, height, columns, rows, scale, lineColumns }) => (
          <ul
            key={tiles[0]?.named ? 'large' : 'small'}
            className="grid min-h-0"
            style={{
              gap,
              flex: `${height} 0 0`,
              gridTemplate: `repeat(${rows}, minmax(0, 1fr)) / repeat(${columns}, minmax(0, 1fr))`,
            }}
          >
            {tiles.map(({ tile, named }) => (
              <WallTile key={tile.key} {...{ tile, named, scale, lineColumns, lostAt }} />
            ))}
          </ul>
        ))}
      </div>
      <div className="flex h-[1.8em] shrink-0 items-center justify-end gap-[1em] whitespace-nowrap">
        {worst && (
          <p
            data-left
            className={`min-w-0 flex-1 truncate rounded-[0.4em] px-[0.7em] py-[0.3em] font-semibold ${wallFills[lostAt ? 'unknown' : worst === 'healthy' ? 'idle' : worst]}`}
          >
            Not shown: {describeTallies(hidden)}
          </p>
        )}
        {children}
      </div>
    </>
  );
});
