import type { Condition } from '../observation';
import { conditionOf } from './scalers';
import type { Scene } from './scene';

/** The controller's own poller check, which it runs only once the target is current. */
export function pollerCheck({ resource }: Scene): Condition | undefined {
  const conditions = resource?.conditions ?? [];
  const progressing = conditionOf(conditions, 'Progressing');
  const isCheck = ['ActivePollers', 'WaitingForPollers', 'NoActivePollers'].includes(progressing?.reason ?? '');
  return isCheck && conditionOf(conditions, 'Ready')?.status ? progressing : undefined;
}

/** Whether the controller is at least this 1.x release; null when we cannot see which it is. */
export function controllerFrom({ kubernetes }: Scene, minor: number): boolean | null {
  const minors = kubernetes.controllers.map(({ version }) => /^(\d+)\.(\d+)\./.exec(version ?? ''));
  if (minors.length === 0 || minors.includes(null)) return null;
  return minors.every((match) => Number(match?.[1]) * 1000 + Number(match?.[2]) >= 1000 + minor);
}

export function isControllerDown({ kubernetes }: Scene): boolean {
  return kubernetes.controllers.length > 0 && kubernetes.controllers.every(({ ready }) => ready === 0);
}
