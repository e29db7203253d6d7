import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import { PageLink } from '@/components/ui/links';
import { Panel } from '@/components/ui/panel';
import { Ago } from '@/components/ui/time';
import { pageUrl } from '@/lib/links/urls';
import type { DeploymentRef } from '@/lib/observation/ref';
import type { Change, VersionView } from '@/lib/views';

const areaLabels: Record<Change['area'], string> = {
  container: 'Container',
  image: 'Image',
  resources: 'Resources',
  queues: 'Task queue',
  env: 'Variable',
  args: 'Arguments',
  annotations: 'Annotation',
  labels: 'Label',
  volumes: 'Volume',
  mounts: 'Mount',
  probes: 'Probe',
  settings: 'Setting',
  template: 'Something else in the pod template',
};

export function Changes({
  deployment,
  version: { buildId, changes, image },
}: {
  deployment: DeploymentRef;
  version: VersionView;
}): ReactNode {
  const [items, more] = useCapped(changes?.items ?? [], 8, 'changes');
  const title =
    changes && changes.from !== buildId ? (
      <>
        Changes from{' '}
        <PageLink href={pageUrl.version(deployment, changes.from)}>
          <code>{changes.from}</code>
        </PageLink>
      </>
    ) : (
      'Build'
    );
  return (
    <Panel title={title}>
      {image && !items.some(({ to }) => to === image) && (
        <p className="not-last:mb-2.5">
          <span className="text-muted">Image </span>
          <code>{image}</code>
        </p>
      )}
      {items.length === 0 ? (
        <p className="text-muted">
          {changes
            ? 'Nothing that Rollcall compares has changed.'
            : 'Rollcall knows no earlier version to compare it with.'}
        </p>
      ) : (
        <ul className="rows">
          {items.map(({ area, container, name, change, from, to, drift }) => (
            <li key={`${area} ${container} ${name} ${drift?.by}`}>
              {areaLabels[area]} {name !== area && <code>{name}</code>} {change}
              {container && container !== name && (
                <span className="text-muted">
                  {' '}
                  in <code>{container}</code>
                </span>
              )}
              {drift && (
                <div className="note">
                  On the Deployment itself
                  {drift.by && (
                    <>
                      , by <code>{drift.by}</code>
                    </>
                  )}
                  {drift.at && (
                    <>
                      , <Ago at={drift.at} />
                    </>
                  )}
                  . The next build will not have this edit.
                </div>
              )}
              {(from ?? to) !== null && (
                <div className="note font-mono">
                  {from}
                  {from !== null && to !== null && ' → '}
                  <span className="text-ink">{to}</span>
                </div>
              )}
            </li>
          ))}
        </ul>
      )}
      {more}
    </Panel>
  );
}
