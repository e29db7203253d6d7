import { expect, test } from 'vitest';
import { stopsWork } from './marks';

test.each([
  ['NoActivePollers', 'critical', true],
  ['NoActivePollers', 'warning', false],
  ['TaskQueueUnserved', 'critical', true],
  ['WorkflowsStranded', 'critical', true],
  ['WorkflowsStranded', 'warning', false],
  ['PodsCrashing', 'critical', false],
])('whether a %s that is %s is drawn in red', (rule, severity, isRed) => {
  expect(stopsWork({ event: { rule, severity } })).toBe(isRed);
});
