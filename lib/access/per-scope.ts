import type { Scope } from '../api/scope';

const known = new WeakMap<object, Map<string, object>>();

/** Viewers with the same access get the same object, so that streams encode it and hold it once for them all. */
export function perScope<View extends object>(whole: View, scope: Scope, restrict: () => View): View {
  const views = known.get(whole) ?? new Map<string, object>();
  const key = JSON.stringify(scope.patterns);
  const view = (views.get(key) as View | undefined) ?? restrict();
  known.set(whole, views.set(key, view));
  return view;
}
