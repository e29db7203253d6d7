import type { ReactNode } from 'react';
import { OutLink } from '@/components/ui/links';
import { Panel } from '@/components/ui/panel';
import { Ago } from '@/components/ui/time';
import { plural } from '@/lib/format/text';
import type { VersionView } from '@/lib/views';

export function Pinned({ version: { pinned, phase } }: { version: VersionView }): ReactNode {
  if (!pinned)
    return (
      phase === 'draining' && (
        <Panel title="Pinned workflows">
          <p className="text-muted">Rollcall has no count from Temporal now.</p>
        </Panel>
      )
    );
  const { count, oldest, url } = pinned;
  return (
    <Panel
      title="Pinned workflows"
      aside={
        url &&
        count > 0 && (
          <OutLink url={url} className="link text-xs">
            List them in Temporal
          </OutLink>
        )
      }
    >
      <p>
        {count === 0 ? 'No running workflow is' : `${plural(count, 'running workflow')} ${count === 1 ? 'is' : 'are'}`}{' '}
        pinned to this version.{' '}
        {oldest && (
          <>
            The oldest,{' '}
            <OutLink url={oldest.url}>
              <code>{oldest.workflowId}</code>
            </OutLink>
            , started <Ago at={oldest.startedAt} />.
          </>
        )}
      </p>
    </Panel>
  );
}
