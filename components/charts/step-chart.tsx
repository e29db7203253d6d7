import type { ReactNode } from 'react';
import { CartesianGrid, Line, LineChart, ReferenceLine, Tooltip, XAxis, YAxis } from 'recharts';
import { useZone } from '@/components/live/zone';
import { shortTime } from '@/components/ui/time';
import type { ChartRow } from '@/lib/charts/rows';
import type { StepMark } from '@/lib/charts/window';
import { strokeOf } from './strokes';

interface Props {
  title: string;
  builds: string[];
  rows: ChartRow[];
  marks: StepMark[];
  from: number;
  to: number;
  /** Times on any other day get their date. */
  today: number;
  format(value: number): string;
  /** The top of the scale, if it has one. */
  most?: number;
}

const small = { fill: 'var(--color-muted)', fontSize: 11 };
const tooltip = { background: 'var(--color-surface)', borderColor: 'var(--color-line)', borderRadius: 6, fontSize: 12 };

/** The only file that imports recharts, so that it loads apart from the page. */
export function StepChart({ title, builds, rows, marks, from, to, today, format, most }: Props): ReactNode {
  const zone = useZone();
  const time = (at: unknown): string => shortTime(Number(at), today, zone);
  const highest = Math.max(...rows.flatMap(({ values }) => values.map((value) => value ?? 0)));
  const top = most ?? Math.max(2, Math.ceil(highest / 2) * 2);
  return (
    <LineChart
      responsive
      aria-label={title}
      data={rows}
      className="size-full"
      margin={{ top: 16, right: 20, bottom: 0, left: 0 }}
    >
      <CartesianGrid vertical={false} stroke="var(--color-line)" />
      <XAxis
        dataKey="at"
        type="number"
        domain={[from, to]}
        ticks={[from, Math.round((from + to) / 2), to]}
        interval="preserveStartEnd"
        tickFormatter={time}
        tick={small}
        axisLine={false}
        tickLine={false}
        tickMargin={6}
        height={26}
      />
      <YAxis
        domain={[0, top]}
        ticks={[0, top / 2, top]}
        tickFormatter={format}
        tick={small}
        axisLine={false}
        tickLine={false}
        width={48}
      />
      {marks.map(({ at, label, anchor }) => (
        <ReferenceLine
          key={at}
          x={at}
          stroke="var(--color-pending)"
          label={{ value: label, position: 'top', textAnchor: anchor, ...small }}
        />
      ))}
      <Tooltip
        isAnimationActive={false}
        contentStyle={tooltip}
        itemStyle={{ color: 'var(--color-ink)', padding: 0 }}
        labelFormatter={time}
        formatter={(value) => format(Number(value))}
      />
      {builds.map((buildId, place) => (
        <Line
          key={buildId}
          name={buildId}
          dataKey={`values.${place}`}
          type="stepAfter"
          dot={false}
          isAnimationActive={false}
          {...strokeOf(place, builds.length)}
        />
      ))}
    </LineChart>
  );
}
