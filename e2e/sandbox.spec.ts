import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { expect, test } from '@playwright/test';

test('the lab ends with its parent, frozen processes included', async () => {
  const script = `
    const { Sandbox } = await import('./e2e/lab/host/sandbox.ts');
    const sandbox = new Sandbox();
    const child = sandbox.spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']);
    child.signal('SIGSTOP');
    console.log(JSON.stringify({ pid: child.pid, dir: sandbox.dir }));`;
  const parent = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script]);
  const { value } = await createInterface({ input: parent.stdout })[Symbol.asyncIterator]().next();
  const { pid, dir } = JSON.parse(value);
  expect(process.kill(pid, 0)).toBe(true);
  parent.kill('SIGKILL');
  await expect.poll(() => existsSync(dir)).toBe(false);
  await expect(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH')).toPass({ timeout: 15_000 });
});
