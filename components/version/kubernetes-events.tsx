import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import { Icon } from '@/components/ui/icon';
import { EmptyPanel, Panel } from '@/components/ui/panel';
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
  const isUnseen = version.unseen.includes('events');
  if (events.length === 0 && !isUnseen) return <EmptyPanel title="Kubernetes Events">None is recent.</EmptyPanel>;
  return (
    <Panel title="Kubernetes Events">
      {isUnseen && <CannotSee what="Events" />}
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
