import type { ReactNode } from 'react';
import { FoldedSteps } from '@/components/findings/steps';
import { OutLink } from '@/components/ui/links';
import { Named } from '@/components/ui/named';
import { EmptyPanel, Panel } from '@/components/ui/panel';
import { Ago, Clock } from '@/components/ui/time';
import { plural } from '@/lib/format/text';
import type { VersionView } from '@/lib/views';

export function Pinned({ version: { pinned, phase } }: { version: VersionView }): ReactNode {
  if (!pinned)
    return (
      phase === 'draining' && <EmptyPanel title="Pinned workflows">Rollcall has no count from Temporal now.</EmptyPanel>
    );
  const { count, oldest, list, url, nextSteps } = pinned;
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
            , started <Ago at={oldest.startedAt} />.{!oldest.wait && ' Rollcall cannot tell why it is still open.'}
          </>
        )}
        {list?.count === 0 && ' Rollcall could not list them.'}
      </p>
      {oldest?.wait && (
        <p data-wait={oldest.wait.kind} className="mt-1">
          <Named text={oldest.wait.text} marks={oldest.wait.marks} />{' '}
          <span className="note">
            <Clock at={oldest.wait.at} />
          </span>
        </p>
      )}
      {list && list.types.length > 0 && (
        <>
          <h3 className="note mt-3">
            By workflow type{list.count !== count && `, among ${plural(list.count, 'run')} that Rollcall listed`}
          </h3>
          <ul className="rows">
            {list.types.map((type) => (
              <li key={type.name} className="flex justify-between gap-3">
                <code className="min-w-0">{type.name}</code>
                <span className="shrink-0 tabular-nums">{type.count}</span>
              </li>
            ))}
          </ul>
        </>
      )}
      <FoldedSteps title="Free this version" steps={nextSteps} />
    </Panel>
  );
}
