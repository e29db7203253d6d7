import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { acceptWaiting, noteConnection } from './event-loop';

test('every connection that waits is accepted before long work goes on', async () => {
  let accepted = 0;
  const server = createServer((socket) => {
    noteConnection();
    accepted += 1;
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  await sleep(1);
  for (let count = 0; count < 50; count++) connect(server.address().port, '127.0.0.1').on('error', () => {});
  await acceptWaiting(Infinity);
  expect(accepted).toBe(50);
});
