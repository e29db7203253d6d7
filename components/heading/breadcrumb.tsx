import { Fragment, type ReactNode } from 'react';
import { PageLink } from '@/components/ui/links';
import { pageUrl } from '@/lib/links/urls';
import type { DeploymentRef } from '@/lib/observation/ref';
import type { Link } from '@/lib/views';

interface Props {
  deployment: DeploymentRef;
  /** Those below the namespace. */
  parents: Link[];
}

export function Breadcrumb({ deployment: { cluster, namespace }, parents }: Props): ReactNode {
  const crumbs = [
    { label: 'Fleet', url: pageUrl.fleet() },
    { label: `${cluster} / ${namespace}`, url: pageUrl.fleet({ namespace }) },
    ...parents,
  ];
  return (
    <nav aria-label="Breadcrumb" className="note -mb-0.5 flex w-full gap-1 sm:-mb-1.5">
      {crumbs.map(({ label, url }, index) => (
        <Fragment key={url}>
          {index > 0 && <span> / </span>}
          <PageLink
            href={url}
            title={label}
            className={`hover:text-ink hover:underline ${index > 0 ? 'truncate' : 'shrink-0'}`}
          >
            {label}
          </PageLink>
        </Fragment>
      ))}
    </nav>
  );
}
