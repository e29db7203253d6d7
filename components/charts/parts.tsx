import dynamic from 'next/dynamic';
import type { ComponentProps, ReactNode } from 'react';
import { useNow } from '@/components/live/clock';
import { MINUTE } from '@/lib/format/time';
import { strokeOf } from './strokes';

const StepChart = dynamic(
  () =>
    import('./step-chart').then(
      (module) => module.StepChart,
      // A chart that cannot load must not take the verdict down with it.
      () => (): ReactNode => <p className="text-warning">The chart did not load. Reload the page.</p>,
    ),
  { ssr: false, loading: () => <div className="size-full rounded-md bg-sunken motion-safe:animate-pulse" /> },
);

export const FAILING_TITLE = 'Workflows that fail, are stuck or retry';

export function percent(share: number): string {
  return `${share}%`;
}

/** To the minute, or the charts would be drawn again each second. */
export function useToday(): number {
  return Math.floor(useNow() / MINUTE) * MINUTE;
}

export function NoChart({ children }: { children: ReactNode }): ReactNode {
  return <p className="note grid h-full place-items-center rounded-md border border-dashed border-line">{children}</p>;
}

export function Plot(props: ComponentProps<typeof StepChart>): ReactNode {
  return props.rows.length > 0 ? <StepChart {...props} /> : <NoChart>Not measured</NoChart>;
}

export function Legend({ builds }: { builds: string[] }): ReactNode {
  return builds.map((build, place) => (
    <p key={build}>
      <svg aria-hidden="true" className="mr-2 inline-block h-1.5 w-7">
        <path d="M0 3h28" {...strokeOf(place, builds.length)} />
      </svg>
      <code className="text-ink">{build}</code>
    </p>
  ));
}
