import NextLink from 'next/link';
import type { ComponentProps, ReactNode } from 'react';
import { isWebUrl } from '@/lib/urls';
import type { Link } from '@/lib/views';
import { Icon } from './icon';

/** Never prefetches: a table of deployments would ask the server for every one. */
export function PageLink(props: ComponentProps<typeof NextLink>): ReactNode {
  return <NextLink prefetch={false} className="link" {...props} />;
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
