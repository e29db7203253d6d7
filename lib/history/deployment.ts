import { iso } from '../format/time';
import { kindName } from '../observation';
import { compareVersions, isVersion } from '../releases/versions';
import { controllerVersionOf } from '../scene/controller';
import type { Memory } from '../scene/memory';
import type { Scene } from '../scene/scene';
import type { EventKind, TimelineEvent } from '../views';
import { type KeyedEvent, summaryOf } from './event';

function direction(from: string, to: string): string {
  const order = isVersion(from) && isVersion(to) ? compareVersions(to, from) : 0;
  if (order === 0) return 'changes';
  return order > 0 ? 'is upgraded' : 'is rolled back';
}

/** What happened to the resource itself, and to its controller. */
export function recordDeployment(scene: Scene, previous: Memory, watched: boolean): KeyedEvent[] {
  const { resource, kind: name, now } = scene;
  const events: KeyedEvent[] = [];
  const note = (kind: EventKind, summary: string, more: Partial<TimelineEvent> = {}): void => {
    const event = { at: iso(now), kind, buildId: null, ...summaryOf(summary), approximate: !watched, ...more };
    events.push({ key: `${kind}/${now}`, event });
  };

  if (scene.deleted && previous.deletedAt === null) note('deployment-deleted', `The ${name} is deleted`);
  if (resource && previous.uid !== null && resource.uid !== previous.uid) {
    const formerName = kindName(previous.legacy ?? false);
    if (formerName === name || previous.deletedAt !== null) note('deployment-recreated', `The ${name} is created anew`);
    else note('deployment-renamed', `The ${name} takes over from the ${formerName}`);
  }
  const [from, to] = [previous.controllerVersion, controllerVersionOf(scene)];
  if (from && to && from !== to) {
    note('controller-changed', `The controller ${direction(from, to)} from ${from} to ${to}`, {
      label: `${from} → ${to}`,
      approximate: !watched || !previous.sawController,
    });
  }
  return events;
}
