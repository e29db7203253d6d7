import { expect, it } from 'vitest';
import { comparisonHealth } from './comparison';

const failing = (severity, buildId = 'v2') => ({ findings: [{ rule: 'ActivitiesFailing', severity, buildId }] });

it.each([
  ['alike', 'with nothing open', {}, 'healthy'],
  ['alike', 'with a note', failing('info'), 'healthy'],
  ['alike', 'with a finding that is not about work', { findings: [{ rule: 'GateFailed' }] }, 'healthy'],
  ['alike', 'while the old build fails', failing('warning', 'v1'), 'idle'],
  ['alike', 'when blind', { blind: 'Rollcall was not watching' }, 'idle'],
  ['alike', 'once closed', { comparison: null }, 'idle'],
  ['alike', 'once another is open', { comparison: { buildId: 'v3' } }, 'idle'],
  ['too-early', 'with nothing open', {}, 'unknown'],
  ['unknown', 'with nothing open', {}, 'unknown'],
  ['worse', 'by a little', failing('warning'), 'warning'],
  ['worse', 'by much', failing('critical'), 'critical'],
])('colours %s %s', (verdict, _, state, health) => {
  const comparison = { verdict, buildId: 'v2' };
  expect(comparisonHealth(comparison, { comparison, findings: [], blind: null, ...state })).toBe(health);
});
