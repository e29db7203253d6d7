import type { ReactNode } from 'react';
import { useCapped } from '@/components/ui/capped';
import { OutLinks } from '@/components/ui/links';
import { EmptyPanel, Panel } from '@/components/ui/panel';
import { StatusLine } from '@/components/ui/status-line';
import { podStyle } from '@/components/ui/status-styles';
import { Ago } from '@/components/ui/time';
import { plural, readyText } from '@/lib/format/text';
import type { VersionView } from '@/lib/views';
import { CannotSee } from './cannot-see';

export function replicasText({ replicas, unseen }: VersionView): string {
  if (unseen.includes('replicas')) return 'Cannot see';
  if (!replicas) return 'No Deployment';
  return replicas.wanted === 0 && replicas.ready === 0 ? 'Scaled to zero' : readyText(replicas);
}

function withoutPods({ replicas, unseen }: VersionView): string {
  if (unseen.includes('replicas')) return 'It has no pods, and Rollcall cannot see its Deployment.';
  if (!replicas) return 'It has no pods and no Deployment.';
  return replicas.wanted === 0 ? 'It is scaled to zero.' : `It has no pods, but wants ${replicas.wanted}.`;
}

export function Pods({ version }: { version: VersionView }): ReactNode {
  const [pods, more] = useCapped(
    version.pods.toSorted((a, b) => Number(b.failing) - Number(a.failing)),
    6,
    'pods',
  );
  const unseen = version.unseen.includes('pods');
  if (pods.length === 0 && !unseen && !version.groups)
    return <EmptyPanel title="Pods">{withoutPods(version)}</EmptyPanel>;
  return (
    <Panel title="Pods" aside={<span className="note">{replicasText(version)}</span>}>
      {version.groups && (
        <ul aria-label="Worker groups" className="note mb-2.5 flex flex-wrap gap-x-4">
          {version.groups.map(({ name, wanted, ready }) => (
            <li key={name}>
              <code className="text-ink">{name}</code> {readyText({ ready, wanted })}
            </li>
          ))}
        </ul>
      )}
      {unseen && <CannotSee what="this version’s pods" />}
      <ul className="rows">
        {pods.map((pod) => (
          <li key={pod.name} data-pod={pod.name} className="grid grid-cols-1 gap-1">
            <StatusLine status={{ ...podStyle(pod, pod.failing), ...(unseen && { tone: 'unknown' }) }}>
              <code>{pod.name}</code>
            </StatusLine>
            {pod.detail && <p>{pod.detail}</p>}
            <div className="note flex flex-wrap gap-x-3">
              <span>
                {plural(pod.restarts, 'restart')} · created <Ago at={pod.createdAt} />
                {pod.node && ` · on ${pod.node}`}
              </span>
              <OutLinks links={pod.links} />
            </div>
          </li>
        ))}
      </ul>
      {more}
    </Panel>
  );
}
