import { expect, test } from 'vitest';
import { ExecPlugin } from './exec-plugin';

function credentialFrom(exec, deadlineMs = 30_000) {
  const target = { name: 'test', context: null, server: '', cluster: {}, user: {} };
  return new ExecPlugin(exec, target, new AbortController().signal, deadlineMs).credential();
}

test.concurrent.each([
  ['setInterval(() => {}, 1000)', 500, /gave no answer in 1 s$/],
  ['console.log("MARKER")', 30_000, /did not print an ExecCredential$/],
  ['console.error("log in first"); process.exit(1)', 30_000, /failed: log in first$/],
  ['process.stdin.resume().on("end", () => process.exit(1))', 30_000, /failed$/],
  ['console.log("x".repeat(2 ** 21))', 30_000, /could not be run \(ERR_CHILD_PROCESS_STDIO_MAXBUFFER\)$/],
])('a credential plugin that runs %s fails clearly', async (script, deadlineMs, message) => {
  await expect(credentialFrom({ command: process.execPath, args: ['-e', script] }, deadlineMs)).rejects.toThrow(
    message,
  );
});

test('a credential plugin that is missing comes with its hint', async () => {
  const exec = { command: `${import.meta.dirname}/no-such-plugin`, installHint: 'Ask your admin' };
  await expect(credentialFrom(exec)).rejects.toThrow(/no-such-plugin is not installed\. Ask your admin$/);
});
