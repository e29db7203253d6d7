import type { ReactNode } from 'react';
import { useFrozenAt } from '@/components/live/rendered';
import { Chip } from '@/components/ui/chip';
import { Panel } from '@/components/ui/panel';
import { StatusLine } from '@/components/ui/status-line';
import { podStyle, type StatusStyle } from '@/components/ui/status-styles';
import { Ago } from '@/components/ui/time';
import { capitalise, list, plural } from '@/lib/format/text';
import { controllerKey } from '@/lib/platform/controllers';
import type { ClusterView, ControllerPodView, ControllerView } from '@/lib/views';
import { Unseen } from './unseen';

const stateStyles: Record<ControllerView['state'], StatusStyle> = {
  up: { label: 'Running', tone: 'healthy' },
  upgrading: { label: 'Upgrading', tone: 'info' },
  down: { label: 'Down', tone: 'critical' },
  unknown: { label: 'As last seen', tone: 'unknown' },
};

function Pod({ pod }: { pod: ControllerPodView }): ReactNode {
  const { name, version, trouble, restarts, createdAt } = pod;
  // A restart alone is not stored, so the count is not that of a frozen page's instant.
  const frozen = useFrozenAt() !== null;
  return (
    <li data-pod={name} className="grid grid-cols-1 gap-1">
      <StatusLine status={podStyle(pod, Boolean(trouble))}>
        <code>{name}</code>
      </StatusLine>
      {trouble && <p>{capitalise(trouble)}.</p>}
      <p className="note">
        {version && `${version} · `}
        {!frozen && `${plural(restarts, 'restart')} · `}created <Ago at={createdAt} />
      </p>
    </li>
  );
}

function watchText(namespaces: string[] | null): string {
  if (namespaces === null) return 'Unknown: its Deployment does not spell the list out';
  return namespaces.length === 0 ? 'All namespaces' : list(namespaces, 20);
}

function Controller({ controller, unseen }: { controller: ControllerView } & Pick<ClusterView, 'unseen'>): ReactNode {
  const { version, release, state, watchNamespaces, pods } = controller;
  const { label, tone } = stateStyles[state];
  return (
    <Panel title={`Controller ${version ?? 'of unknown version'}`} aside={<Chip tone={tone}>{label}</Chip>}>
      <div data-controller={controllerKey(controller)} data-state={state} className="grid grid-cols-1 gap-2.5">
        <dl className="facts [--term:96px]">
          <dt>Deployment</dt>
          <dd>
            <code>{controllerKey(controller)}</code>
          </dd>
          {release && (
            <>
              <dt>Helm release</dt>
              <dd>
                <code>{release}</code>
              </dd>
            </>
          )}
          <dt>Watches</dt>
          <dd>{watchText(watchNamespaces)}</dd>
        </dl>
        <Unseen what="its pods" why={unseen.pods} />
        {!unseen.pods && pods.length === 0 && <p className="text-muted">It has no pods.</p>}
        {pods.length > 0 && (
          <ul className="rows">
            {pods.map((pod) => (
              <Pod key={pod.name} pod={pod} />
            ))}
          </ul>
        )}
        {pods.some(({ status }) => status === 'ContainerCreating') && (
          <Unseen what="whether a volume fails to mount" why={unseen.mountFailures} />
        )}
      </div>
    </Panel>
  );
}

export function ControllerPanels({ cluster: { controllers, unseen } }: { cluster: ClusterView }): ReactNode {
  if (controllers.length > 0) {
    return controllers.map((each) => <Controller key={controllerKey(each)} controller={each} unseen={unseen} />);
  }
  return (
    <Panel title="Controller" aside={<Chip tone="unknown">{unseen.controllers ? 'Unknown' : 'Not found'}</Chip>}>
      <Unseen what="the controller and its version" why={unseen.controllers} />
      {!unseen.controllers && (
        <p className="text-muted">
          No Deployment has the labels of its chart, <code>app.kubernetes.io/name=temporal-worker-controller</code> and{' '}
          <code>app.kubernetes.io/component=manager</code>. It may run outside the cluster.
        </p>
      )}
    </Panel>
  );
}
