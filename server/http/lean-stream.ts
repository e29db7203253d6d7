import type { DeploymentView, StreamEvent, Timeline } from '@/lib/views';
import { buildsOf } from '@/lib/views/builds';
import { digest } from '../monitor/fingerprints';

/** The earlier events grow by this many at once, and `timeline` keeps one to two times as many. */
const EVENTS_A_STEP = 25;

type Parts = [past: StreamEvent, present: StreamEvent];

/** Viewers who are sent the same object get the same parts, and so share their encoding. */
const known = new WeakMap<object, { parts: Parts; pastDigest: string }>();

function deploymentParts(view: DeploymentView): Parts {
  const pruned = view.versions.filter(({ phase }) => phase === 'pruned');
  const versions = view.versions.filter(({ phase }) => phase !== 'pruned');
  return [
    { type: 'pruned-versions', data: { versions: pruned } },
    { type: 'deployment', data: { ...view, versions, builds: buildsOf(view) } },
  ];
}

function timelineParts({ events, ...rest }: Timeline): Parts {
  const cut = Math.max(0, Math.floor(events.length / EVENTS_A_STEP) - 1) * EVENTS_A_STEP;
  return [
    { type: 'earlier-events', data: { events: events.slice(0, cut) } },
    { type: 'timeline', data: { ...rest, events: events.slice(cut) } },
  ];
}

/** Takes the past out of a deployment's events, and sends it before them only when it has changed. */
export function leanly(send: (event: StreamEvent) => void): (event: StreamEvent) => void {
  const sent = new Map<StreamEvent['type'], string>();
  return (event) => {
    const { type, data } = event;
    if (type !== 'deployment' && type !== 'timeline') return send(event);
    const parts = known.get(data)?.parts ?? (type === 'deployment' ? deploymentParts(data) : timelineParts(data));
    const [past, present] = parts;
    const pastDigest = known.get(data)?.pastDigest ?? digest(JSON.stringify(past));
    known.set(data, { parts, pastDigest });
    if (sent.get(type) !== pastDigest) send(past);
    sent.set(type, pastDigest);
    send(present);
  };
}
