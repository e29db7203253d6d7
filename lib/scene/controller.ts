import { type Condition, type Controller, conditionOf, mayWatch } from '../observation';
import type { Behaviour } from '../releases/releases';
import { behavesSo, isVersion } from '../releases/versions';
import type { Scene, Version } from './scene';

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
  return kubernetes.controllers.filter(({ watchNamespaces }) => mayWatch(watchNamespaces, ref.namespace));
}

/** Undefined while we cannot see it, or several controllers differ. */
export function controllerVersionOf(scene: Scene): string | undefined {
  const [version, ...others] = new Set(controllersOf(scene).map((controller) => controller.version));
  return scene.sees.controllers && others.length === 0 ? (version ?? undefined) : undefined;
}

/** Null when we cannot see which release the controller is. */
export function controllerHas(scene: Scene, behaviour: Behaviour): boolean | null {
  const versions = controllersOf(scene).map(({ version }) => version);
  if (versions.length === 0 || !versions.every(isVersion)) return null;
  return versions.every((version) => behavesSo(version, behaviour));
}

/** From 1.16 the rollback window is a setting that we do not read, so any build that was once current may skip its steps. */
export function mayBeRollback(scene: Scene, { summary, phase }: Version): boolean {
  const { resource } = scene;
  if (resource?.legacy || resource?.strategy === 'Manual' || phase === 'ramping' || !summary?.lastCurrentAt)
    return false;
  return controllerHas(scene, 'rollback-window') !== false;
}

export function isControllerDown(scene: Scene): boolean {
  const controllers = controllersOf(scene);
  return controllers.length > 0 && controllers.every(({ ready }) => ready === 0);
}
