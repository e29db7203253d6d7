import type { DeploymentView, StreamEvent, TimelineEvent, VersionView } from '.';

function withPruned({ builds, ...view }: DeploymentView, pruned: VersionView[]): DeploymentView {
  // A replica of an earlier release sends whole views.
  if (!builds) return view;
  const versions = new Map([...pruned, ...view.versions].map((version) => [version.buildId, version]));
  return { ...view, versions: builds.flatMap((buildId) => versions.get(buildId) ?? []) };
}

/** Reads a deployment's lean stream, and passes on the whole views and timelines that the other one sends. */
export function rejoining(receive: (event: StreamEvent) => void): (event: StreamEvent) => void {
  let pruned: VersionView[] = [];
  let earlier: TimelineEvent[] = [];
  return (event) => {
    const { type, data } = event;
    if (type === 'pruned-versions') pruned = data.versions;
    else if (type === 'earlier-events') earlier = data.events;
    else if (type === 'deployment') receive({ type, data: withPruned(data, pruned) });
    else if (type === 'timeline') receive({ type, data: { ...data, events: [...earlier, ...data.events] } });
    else receive(event);
  };
}
