import type { PlatformRule } from '../findings/rule';
import { formatDuration } from '../format/time';
import { thresholds } from '../settings/thresholds';
import { kubernetesHits } from './kubernetes-unavailable';
import { temporalHits } from './temporal-unavailable';

export { optionalWatches } from './kubernetes-unavailable';
export { interimHits } from './temporal-unavailable';

export const sourceUnavailable: PlatformRule = {
  id: 'SourceUnavailable',
  group: 'Platform',
  title: 'Source unavailable',
  aliases: ['PollerStatusUnknown'],
  severity: 'info',
  severityNote: `info, then warning after ${formatDuration(thresholds.sourceWarningMs)}`,
  firesWhen: 'Rollcall cannot read a source that it needs.',
  meaning:
    'What depends on that source is unknown, and its open findings stay open as stale. It says nothing about the workers.',
  mend: 'Use the flag or grant the permission that the finding names.',
  check: (observation, now) => [...kubernetesHits(observation, now), ...temporalHits(observation, now)],
};
