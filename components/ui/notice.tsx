import type { ReactNode } from 'react';
import { Icon, type IconName } from './icon';

const looks = {
  loading: { icon: 'clock', box: '', mark: 'bg-sunken text-link motion-safe:animate-pulse' },
  empty: { icon: 'ring', box: '', mark: 'bg-sunken text-muted' },
  absent: { icon: 'slashed', box: 'border-dashed border-muted', mark: 'bg-sunken text-muted' },
  partial: { icon: 'lock', box: 'border-dashed border-muted', mark: 'bg-sunken text-muted' },
  forbidden: { icon: 'lock', box: 'border-warning', mark: 'bg-warning-soft text-warning' },
  failed: { icon: 'cross', box: 'border-critical', mark: 'bg-critical-soft text-critical' },
  stale: { icon: 'question', box: 'border-dashed border-warning', mark: 'bg-warning-soft text-warning' },
} satisfies Record<string, { icon: IconName; box: string; mark: string }>;

/** Stands where data would be, and says why it is not there. */
export function Notice({
  state,
  title,
  children,
}: {
  state: keyof typeof looks;
  title: string;
  children: ReactNode;
}): ReactNode {
  const { icon, box, mark } = looks[state];
  return (
    <section data-notice={state} className={`panel flex gap-3.5 ${box}`}>
      <span className={`grid size-9 shrink-0 place-items-center rounded-full text-lg ${mark}`}>
        <Icon name={icon} />
      </span>
      <div className="grid min-w-0 justify-items-start gap-1.5">
        <h2 className="text-base font-semibold">{title}</h2>
        {children}
      </div>
    </section>
  );
}
