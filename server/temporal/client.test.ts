import { AsyncLocalStorage } from 'node:async_hooks';
import { status } from '@grpc/grpc-js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FakeTemporal } from './testing/fake-temporal';
import { connect } from './testing/harness';

test.each([
  [1, null],
  [2, 'timeout'],
])('after %i timeouts in a row while our own event loop stands still, the problem is %s', async (timeouts, kind) => {
  const temporal = await new FakeTemporal().start();
  temporal.handlers.DescribeWorkerDeployment = () => {
    if (temporal.count('DescribeWorkerDeployment') > timeouts) return { workerDeploymentInfo: {} };
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
    throw { code: status.DEADLINE_EXCEEDED, details: 'Deadline exceeded' };
  };
  expect((await connect(temporal.address).outcome())?.kind ?? null).toBe(kind);
});

test('a call starts no AsyncLocalStorage, which every promise of the process would pay for', async () => {
  const temporal = await new FakeTemporal().start();
  const run = vi.spyOn(AsyncLocalStorage.prototype, 'run');
  onTestFinished(() => run.mockRestore());
  expect(await connect(temporal.address).outcome()).toBeNull();
  expect(run).not.toHaveBeenCalled();
});
