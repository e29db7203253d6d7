import { status } from '@grpc/grpc-js';
import { afterEach, expect, test, vi } from 'vitest';
import { HOUR } from '@/lib/format/time';
import { FakeTemporal } from './testing/fake-temporal';
import { connect, orders, queue } from './testing/harness';

const refunds = { ...orders, name: 'refunds' };
const busy = {
  code: status.RESOURCE_EXHAUSTED,
  details: "too many requests issued to Worker Deployment 'shop/orders'",
};
const slow = { code: status.DEADLINE_EXCEEDED, details: 'context deadline exceeded' };
const down = { code: status.UNAVAILABLE, details: 'Connection dropped' };

afterEach(() => vi.useRealTimers());

/** The poll interval is an hour, so a reading is fresh for three, and only `readAgain` reads. */
async function site(refs = [orders, refunds]) {
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  const temporal = await new FakeTemporal().start();
  const onChange = vi.fn();
  const connected = connect(temporal.address, { onChange });
  let round = 0;
  async function readAgain(afterHours = 0) {
    vi.setSystemTime(Date.now() + afterHours * HOUR + 10);
    round++;
    // Backwards, so that the sound one is answered before the other fails.
    for (const ref of refs.toReversed()) {
      const heard = () => onChange.mock.calls.filter(([, name]) => name === ref.name).length;
      const wanted = heard() + 2;
      connected.follow({ queues: [{ ...queue, name: ref.name }], trigger: `${round}` }, ref);
      const asked = () => ['DescribeWorkerDeployment', 'DescribeTaskQueue'].map((method) => temporal.count(method));
      const before = asked();
      await vi.waitUntil(() => heard() >= wanted && asked().every((count, index) => count > before[index]), 20_000);
      vi.setSystemTime(Date.now() + 10);
    }
    return connected.source.statuses()[0];
  }
  return { temporal, readAgain, ...connected };
}

function failRouting(temporal, error, name = 'shop/orders') {
  temporal.handlers.DescribeWorkerDeployment = ({ deploymentName }) =>
    deploymentName === name ? Promise.reject(error) : {};
}

async function started(refs) {
  const made = await site(refs);
  await made.readAgain();
  for (const ref of refs ?? [orders, refunds]) {
    await made.until((facts) => facts.routing && facts.queues[0] && facts.heartbeats, ref);
  }
  return made;
}

test.each([
  ['is busy', busy, 'rate-limited'],
  ['times out', slow, 'timeout'],
])(
  'a deployment whose read %s is no news while its reading is fresh, and then concerns itself alone',
  async (_, error, kind) => {
    const { temporal, readAgain } = await started();
    failRouting(temporal, error);
    for (const afterHours of [0, 0, 2]) {
      const source = await readAgain(afterHours);
      expect([source.problem, source.ownProblems]).toEqual([null, undefined]);
    }
    expect(await readAgain(2)).toMatchObject({ problem: null, ownProblems: [{ deployment: 'shop/orders', kind }] });
    failRouting(temporal, error, 'nothing');
    expect((await readAgain()).ownProblems).toBeUndefined();
  },
);

test('so does a queue that is forbidden beside a sound one', async () => {
  const { temporal, readAgain } = await started();
  const denied = { code: status.PERMISSION_DENIED, details: 'no' };
  temporal.handlers.DescribeTaskQueue = ({ taskQueue }) => (taskQueue.name === 'orders' ? Promise.reject(denied) : {});
  await readAgain();
  expect(await readAgain(4)).toMatchObject({
    problem: null,
    ownProblems: [{ deployment: 'shop/orders', kind: 'forbidden' }],
  });
});

test('a name that Temporal does not allow is no fault of the connection, though nothing else uses it', async () => {
  const dotted = { ...orders, name: 'orders.v2' };
  const { temporal, readAgain, until } = await site([dotted]);
  const details = "worker deployment name cannot contain '.'";
  failRouting(temporal, { code: status.INVALID_ARGUMENT, details }, 'shop/orders.v2');
  await readAgain();
  await until((facts) => facts.problem && facts.heartbeats, dotted);
  // At once, because `check` does not wait for a read that cannot succeed, and must say why.
  expect(await readAgain()).toMatchObject({
    problem: null,
    ownProblems: [{ deployment: 'shop/orders.v2', detail: details }],
  });
});

test('an outage is the problem of the connection once a reading is out of date, since it began', async () => {
  const { temporal, readAgain } = await started();
  const fail = () => Promise.reject(down);
  const outage = { DescribeWorkerDeployment: fail, DescribeTaskQueue: fail };
  Object.assign(temporal.handlers, outage);
  expect((await readAgain()).problem).toBeNull();
  for (const method of Object.keys(outage)) delete temporal.handlers[method];
  await readAgain(1);

  Object.assign(temporal.handlers, outage);
  const beganAt = Date.now();
  expect((await readAgain()).problem).toBeNull();
  const source = await readAgain(4);
  expect(source.problem.kind).toBe('refused');
  expect(source.problem.sinceAt).toBeGreaterThan(beganAt);
  expect([source.deployments.sort(), source.ownProblems]).toEqual([['shop/orders', 'shop/refunds'], undefined]);
});
