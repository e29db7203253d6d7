import type { ReactNode } from 'react';
import { Clock } from '@/components/ui/time';
import type { Figure } from '@/lib/charts/work';
import type { VersionView, Work } from '@/lib/views';

export function FigureBar({ figure, isWorse }: { figure: Figure | null; isWorse?: boolean }): ReactNode {
  if (!figure) return <span className="text-muted">not measured</span>;
  const { bad, good, all, text } = figure;
  const width = (part: number): { width: string } => ({ width: `${(100 * part) / all}%` });
  return (
    <span className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
      {all > 0 && (
        <span className="flex h-2 w-32 overflow-hidden rounded-full bg-line max-sm:order-last max-sm:h-1.5">
          {bad > 0 && <span className="min-w-0.5 bg-critical" style={width(bad)} />}
          <span className="bg-healthy/35" style={width(good)} />
        </span>
      )}
      <span className={`tabular-nums ${isWorse && bad > 0 ? 'font-semibold' : ''}`}>{text}</span>
    </span>
  );
}

/** A frozen page can be later than its figures, so it says when they were counted. */
export function Stretch({ label, since, work }: { label: string; since: string; work?: Work | null }): ReactNode {
  return (
    <span className="note">
      {label} <Clock at={since} />
      {work?.readAt && (
        <>
          {' '}
          · counted at <Clock at={work.readAt} />
        </>
      )}
    </span>
  );
}

/** Why figures are missing. Each reason comes once, and names its build unless it holds for all. */
export function Unmeasured({ versions }: { versions: VersionView[] }): ReactNode {
  const reasons = new Set(versions.flatMap(({ work }) => work?.unmeasured ?? []));
  return [...reasons].map((reason) => {
    const [first, second] = versions.filter(({ work }) => work?.unmeasured.includes(reason));
    return (
      <p key={reason} data-unmeasured className="note mt-2">
        {versions.length > 1 && <>{second ? 'Each build' : <code>{first?.buildId}</code>}: </>}
        {reason}
      </p>
    );
  });
}
