import { expect, test } from 'vitest';
import { isPodQueueName, namesSomePod } from './pod-queue-names';

test.each([
  ['orders-1-4-0-b7c4-6d5f8b9c7d-x2k4p', true],
  ['files@orders-1-4-0-b7c4-6d5f8b9c7-x2k4p.local', true],
  ['0f8fad5b-d9cb-469f-a165-70867728950e', true],
  ['0f8fad5b-d9cb-469f-a165-70867728950e@some-host', true],
  ['host-0F8FAD5BD9CB469FA16570867728950E', true],
  ['files-ip-10-0-1-2', true],
  ['files-ip-10-0-1-23', false],
  ['orders', false],
  ['orders-priority-batch', false],
  ['billing-20260105-daily', false],
  ['tenant-8842759264', false],
  ['orders__internal_session_creation', false],
])('%s belongs to one pod: %s', (queue, expected) => {
  expect(isPodQueueName(queue, ['ip-10-0-1-2'])).toBe(expected);
});

test.each([47, 52, 57, 63])('a pod of a Deployment whose name has %i characters is known by its name', (length) => {
  const deployment = 'payments-'
    .repeat(7)
    .slice(0, length - 1)
    .concat('a');
  const pod = `${`${deployment}-6d5f8b9c7d-`.slice(0, 58)}x2k4p`;
  expect([pod, deployment].map((queue) => namesSomePod(`files-${queue}`, [deployment]))).toEqual([true, false]);
});
