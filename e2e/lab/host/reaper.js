// Outlives its parent by a moment. Standard input closes however the parent ends, even by SIGKILL.
import { rmSync } from 'node:fs';
import { createInterface } from 'node:readline';

const pids = new Set();
for await (const line of createInterface({ input: process.stdin })) {
  const pid = Number(line);
  if (pid > 0) pids.add(pid);
  else pids.delete(-pid);
}
for (const pid of pids) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}
if (process.argv[2]) rmSync(process.argv[2], { recursive: true, force: true, maxRetries: 10 });
