'use client';

import NextLink from 'next/link';
import type { ComponentProps, ReactNode } from 'react';
import { useFrozenAt } from '@/components/live/rendered';
import { atMoment, isWebUrl } from '@/lib/links/urls';
import type { Link } from '@/lib/views';
import { Icon } from './icon';

interface Props extends ComponentProps<typeof NextLink> {
  href: string;
  /** The moment to go to, or null for live. By default a link stays at the page's own. */
  at?: string | null;
}

/** Never prefetches: a table of deployments would ask the server for every one. */
export function PageLink({ href, at, ...rest }: Props): ReactNode {
  const own = useFrozenAt() ?? undefined;
  const moment = at === undefined ? own : at;
  return (
    <NextLink prefetch={false} className="link" href={moment === undefined ? href : atMoment(href, moment)} {...rest} />
  );
}

export function OutLink({
  url,
  className = 'link',
  children,
}: {
  url: string | null;
  className?: string;
  children: ReactNode;
}): ReactNode {
  if (!url || !isWebUrl(url)) return <span>{children}</span>;
  return (
    <a href={url} target="_blank" rel="noreferrer" className={className}>
      {children}
      <Icon name="out" className="ml-0.5" />
    </a>
  );
}

export function OutLinks({ links, className }: { links: Link[]; className?: string }): ReactNode {
  return links.map(({ label, url }) => (
    <OutLink key={`${label} ${url}`} url={url} className={className}>
      {label}
    </OutLink>
  ));
}
