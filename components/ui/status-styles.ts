import type { Outcome } from '@/lib/report/rollouts';
import type { GateView, Health, LadderStep, Phase, PollerView, QueueState, Severity, SourceView } from '@/lib/views';
import type { IconName } from './icon';

export type Tone = Health | Severity;

export const tones: Record<Tone, { label: string; icon: IconName; text: string; fill: string }> = {
  critical: { label: 'Critical', icon: 'cross', text: 'text-critical', fill: 'bg-critical-soft' },
  warning: { label: 'Warning', icon: 'triangle', text: 'text-warning', fill: 'bg-warning-soft' },
  unknown: { label: 'Unknown', icon: 'question', text: 'text-muted', fill: 'border-dashed border-muted' },
  healthy: { label: 'Healthy', icon: 'check', text: 'text-healthy', fill: 'bg-healthy-soft' },
  idle: { label: 'Idle', icon: 'dash', text: 'text-muted', fill: 'bg-sunken' },
  info: { label: 'Note', icon: 'info', text: 'text-muted', fill: 'bg-sunken' },
};

/** Behind white, where there is no style sheet: the tab's icon and the link preview. */
export const solidColors: Record<Health, string> = {
  critical: '#c01f29',
  warning: '#a86400',
  unknown: '#586274',
  healthy: '#11733c',
  idle: '#586274',
};

export const outcomeTones: Record<Outcome, Tone> = {
  'in progress': 'info',
  promoted: 'healthy',
  'rolled back': 'warning',
  'gate failed': 'warning',
  superseded: 'idle',
  'not known': 'unknown',
};

export const phaseStyles: Record<Phase, { label: string; fill: string }> = {
  pending: { label: 'Pending', fill: 'bg-pending' },
  ramping: { label: 'Ramping', fill: 'bg-ramping' },
  current: { label: 'Current', fill: 'bg-serving text-on-serving' },
  draining: { label: 'Draining', fill: 'bg-draining' },
  deprecated: { label: 'Deprecated', fill: 'bg-deprecated' },
  pruned: { label: 'Pruned', fill: 'border border-dashed border-muted' },
};

export const queueLabels: Record<QueueState, string> = {
  retired: 'Retired',
  unknown: 'Unknown',
  polling: 'Polling',
  idle: 'Idle',
  busy: 'Busy',
  starting: 'Starting',
  stalled: 'Stalled',
  'no-pollers': 'No pollers',
  'routed-elsewhere': 'Routed elsewhere',
};

export interface StatusStyle {
  label: string;
  tone: Tone;
}

export const pollerStyles: Record<PollerView['state'], StatusStyle> = {
  live: { label: 'Live', tone: 'healthy' },
  stale: { label: 'Stale', tone: 'warning' },
  ghost: { label: 'Pod stopped', tone: 'critical' },
};

export function podStyle({ status, ready }: { status: string; ready: boolean }, isFailing: boolean): StatusStyle {
  return {
    label: status === 'Running' && !ready ? 'Running, not ready' : status,
    tone: isFailing ? 'critical' : ready ? 'healthy' : 'idle',
  };
}

export const gateStyles: Record<GateView['status'], StatusStyle> = {
  Running: { label: 'Running', tone: 'info' },
  Completed: { label: 'Passed', tone: 'healthy' },
  Failed: { label: 'Failed', tone: 'critical' },
  Canceled: { label: 'Canceled', tone: 'critical' },
  Terminated: { label: 'Terminated', tone: 'critical' },
  TimedOut: { label: 'Timed out', tone: 'critical' },
};

export const sourceStyles: Record<SourceView['state'], StatusStyle> = {
  up: { label: 'Up', tone: 'healthy' },
  loading: { label: 'Loading', tone: 'unknown' },
  absent: { label: 'Not installed', tone: 'idle' },
  forbidden: { label: 'Forbidden', tone: 'warning' },
  failed: { label: 'Failed', tone: 'critical' },
};

export const stepStyles: Record<LadderStep['state'], { label: string; icon: IconName; text: string }> = {
  done: { label: 'Done', icon: 'check', text: 'text-healthy' },
  active: { label: 'Now', icon: 'dot', text: 'text-link' },
  failed: { label: 'Failed', icon: 'cross', text: 'text-critical' },
  skipped: { label: 'Skipped', icon: 'dash', text: 'text-muted' },
  upcoming: { label: 'To come', icon: 'ring', text: 'text-muted' },
};
