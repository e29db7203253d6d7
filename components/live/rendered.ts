import { createContext, useContext } from 'react';
import type { User } from '@/lib/api/user';
import { basePath } from '@/lib/links/urls';
import type { DeploymentView, Overview, StatusView, Timeline } from '@/lib/views';

export interface Streamed {
  status: StatusView;
  overview: Overview;
  deployment: DeploymentView;
  timeline: Timeline;
}

/** What the server drew the page from. */
export interface Rendered {
  view: Partial<Streamed> & Pick<Streamed, 'status'>;
  /** The instant at which the page is frozen. Null when it is live. */
  at: string | null;
  /** Those of the page's subject, later ones included, which a frozen timeline does not hold. */
  moments: string[];
  presentAt: string;
  publicUrl: string | null;
  /** Null with sign-in off. */
  user: User | null;
}

export const RenderedContext = createContext<Rendered | null>(null);

export function useRendered(): Rendered {
  const rendered = useContext(RenderedContext);
  if (!rendered) throw new Error('This page has no LiveProvider');
  return rendered;
}

/** The base of the links that a page hands out. Only for the browser. */
export function linkBaseOf({ publicUrl }: Rendered): string {
  return publicUrl ?? window.location.origin + basePath;
}

export function useFrozenAt(): string | null {
  return useRendered().at;
}
