import type { Condition, Controller } from '../observation';
import { conditionOf } from './scalers';
import type { Scene } from './scene';

/** The controller's own poller check: a `WorkersHealthy` condition, else the one it runs once the target is current. */
export function pollerCheck({ resource }: Scene): Condition | undefined {
  const conditions = resource?.conditions ?? [];
  const workers = conditionOf(conditions, 'WorkersHealthy');
  if (workers) return workers.status === null ? undefined : workers;
  const progressing = conditionOf(conditions, 'Progressing');
  const isCheck = ['ActivePollers', 'WaitingForPollers', 'NoActivePollers'].includes(progressing?.reason ?? '');
  return isCheck && conditionOf(conditions, 'Ready')?.status ? progressing : undefined;
}

/** Whether a reason of that check means that all is well. */
export function saysPolled(reason: string | null | undefined): boolean {
  return reason === 'ActivePollers' || reason === 'PollersHealthy';
}

/** The controllers whose watch list may hold this deployment's namespace. */
export function controllersOf({ kubernetes, ref }: Scene): Controller[] {
  return kubernetes.controllers.filter(
    ({ watchNamespaces = [] }) => watchNamespaces.length === 0 || watchNamespaces.includes(ref.namespace),
  );
}

/** Undefined while we cannot see it, or several controllers differ. */
export function controllerVersionOf(scene: Scene): string | undefined {
  const [version, ...others] = new Set(controllersOf(scene).map((controller) => controller.version));
  return scene.sees.controllers && others.length === 0 ? (version ?? undefined) : undefined;
}

/** Whether the controller is at least this 1.x release; null when we cannot see which it is. */
export function controllerFrom(scene: Scene, minor: number): boolean | null {
  const minors = controllersOf(scene).map(({ version }) => /^(\d+)\.(\d+)\./.exec(version ?? ''));
  if (minors.length === 0 || minors.includes(null)) return null;
  return minors.every((match) => Number(match?.[1]) * 1000 + Number(match?.[2]) >= 1000 + minor);
}

export function isControllerDown(scene: Scene): boolean {
  const controllers = controllersOf(scene);
  return controllers.length > 0 && controllers.every(({ ready }) => ready === 0);
}
