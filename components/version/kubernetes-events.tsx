import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import { Icon } from '@/components/ui/icon';
import { Panel } from '@/components/ui/panel';
import { Ago } from '@/components/ui/time';
import { CannotSee } from '@/components/workers/cannot-see';
import { compareText } from '@/lib/format/text';
import type { VersionView } from '@/lib/views';

export function KubernetesEvents({ version }: { version: VersionView }): ReactNode {
  const [events, more] = useCapped(
    version.events.toSorted((a, b) => compareText(b.at, a.at)),
    6,
    'Events',
  );
  return (
    <Panel title="Kubernetes Events">
      {version.unseen.includes('events') ? (
        <CannotSee what="Events" />
      ) : (
        events.length === 0 && <p className="text-muted">Kubernetes has no recent Event about it.</p>
      )}
      <ul className="rows">
        {events.map(({ at, warning, object, reason, message, count }) => (
          <li key={`${at} ${object} ${reason} ${message}`}>
            <p>
              <strong className={`font-semibold ${warning ? 'text-warning' : ''}`}>
                {warning && <Icon name="triangle" className="mr-1" />}
                {reason}
              </strong>{' '}
              {message}
            </p>
            <p className="note">
              <code>{object}</code> · <Ago at={at} />
              {count > 1 && ` · ${count} times`}
            </p>
          </li>
        ))}
      </ul>
      {more}
    </Panel>
  );
}
