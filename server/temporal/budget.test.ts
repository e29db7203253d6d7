import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Budget, Budgets } from './budget';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const isRefusal = (error) => error === 'refused';

test.each([
  ['deployment', 5],
  ['visibility', 2],
  ['other', 30],
])('no second holds more %s calls than %i', async (bucket, limit) => {
  const budget = new Budget();
  const sentAt = [];
  for (let call = 0; call < limit * 10; call++) {
    void budget.spend(bucket, 0, async () => sentAt.push(Date.now()), isRefusal);
    await vi.advanceTimersByTimeAsync(7);
  }
  await vi.advanceTimersByTimeAsync(11_000);
  expect(sentAt).toHaveLength(limit * 10);
  expect(Math.max(...sentAt.map((at) => sentAt.filter((other) => other >= at && other < at + 1000).length))).toBe(
    limit,
  );
});

test('an urgent call overtakes those that can wait', async () => {
  const budget = new Budget();
  const order = [];
  const spend = (name, slackMs) => budget.spend('visibility', slackMs, async () => order.push(name), isRefusal);
  for (const name of ['a', 'b', 'c', 'd']) void spend(name, 10_000);
  void spend('urgent', 0);
  await vi.advanceTimersByTimeAsync(3000);
  expect(order).toEqual(['a', 'b', 'urgent', 'c', 'd']);
});

test('a refusal pauses its own kind of call, for longer each time', async () => {
  const budget = new Budget();
  const refuse = () =>
    budget.spend('deployment', 0, () => Promise.reject('refused'), isRefusal).catch(() => Date.now());
  const times = [await refuse()];
  expect(await budget.spend('other', 0, async () => 'sent', isRefusal)).toBe('sent');
  void refuse().then(async (at) => times.push(at, await refuse()));
  await vi.advanceTimersByTimeAsync(10_000);
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(1500);
  expect(times[2] - times[1]).toBeGreaterThanOrEqual(3000);
});

test('the calls of a client that has closed do not hold up the next one', async () => {
  const budget = new Budget();
  const closing = new AbortController();
  const sent = [];
  const spend = (name, signal) => budget.spend('visibility', 0, async () => sent.push(name), isRefusal, signal);
  const dead = Promise.allSettled([1, 2, 3, 4, 5, 6, 7, 8].map((name) => spend(name, closing.signal)));
  await vi.advanceTimersByTimeAsync(10);
  closing.abort();
  void spend('next');
  await vi.advanceTimersByTimeAsync(1100);
  expect(sent).toEqual([1, 2, 'next']);
  await dead;
});

test('fifty namespaces together make 400 other calls a second, the urgent one first', async () => {
  const budgets = new Budgets();
  const sent = [];
  const spend = (server, slackMs) =>
    budgets.of(server).spend('other', slackMs, async () => sent.push(server), isRefusal);
  for (let call = 0; call < 1500; call++) void spend(`namespace-${call % 50}`, 5000);
  await vi.advanceTimersByTimeAsync(990);
  expect(sent).toHaveLength(400);
  void spend('urgent', 0);
  await vi.advanceTimersByTimeAsync(4000);
  expect([sent.indexOf('urgent'), sent.length]).toEqual([400, 1501]);
});

test('namespaces that hang hold up no other', async () => {
  const budgets = new Budgets();
  for (let call = 0; call < 600; call++)
    void budgets.of(`hung-${call % 20}`).spend('other', 0, () => new Promise(() => {}), isRefusal);
  const answer = budgets.of('well').spend('other', 0, async () => 'sent', isRefusal);
  await vi.advanceTimersByTimeAsync(1100);
  expect(await answer).toBe('sent');
});

test('the queues of all namespaces stretch the round of each, until they are gone', () => {
  const budgets = new Budgets();
  const all = Array.from({ length: 50 }, (_, index) => budgets.of(`namespace-${index}`));
  for (const budget of all) budget.declare(budget, { other: 240 });
  expect(all[0].roundMs('other')).toBe(48_000);
  for (const budget of all.slice(1)) budget.withdraw(budget);
  expect(all[0].roundMs('other')).toBe(10_000);
});
