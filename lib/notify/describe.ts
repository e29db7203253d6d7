import { list } from '../format/text';
import type { Subscription } from './audience';

const severityWords = {
  critical: ['critical problems'],
  warning: ['critical problems', 'warnings'],
  info: ['all findings'],
};

/** "rollouts and critical problems of payments in shop". */
export function describeSubscription({ severity, owners, namespaces, rollouts }: Subscription): string {
  const whose = [owners.length > 0 && `of ${list(owners, 6)}`, namespaces.length > 0 && `in ${list(namespaces, 6)}`];
  const what = [...(rollouts ? ['rollouts'] : []), ...severityWords[severity]];
  return [list(what), ...whose].filter(Boolean).join(' ');
}
