import { type ReactNode, useId } from 'react';

interface Props {
  title: ReactNode;
  aside?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, aside, children }: Props): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={id} className="panel">
      <div className="mb-2.5 flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <h2 id={id} className="min-w-0 font-semibold">
          {title}
        </h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** For a panel with little to say. */
export function PanelLine({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="panel flex flex-wrap items-center gap-x-2.5 gap-y-1 py-3">
      <h2 className="font-semibold">{title}</h2>
      {children}
    </section>
  );
}

export function EmptyPanel({ title, children }: { title: string; children: string }): ReactNode {
  return (
    <PanelLine title={title}>
      <p className="text-muted">{children}</p>
    </PanelLine>
  );
}
