// The first process in a private network. It relays the lab's ports out over Unix sockets, and runs the program.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

/** @type {import('./confine').Confinement} */
const { ip, relays, program, args, readyUrl, readyLine } = JSON.parse(process.argv[2] ?? '');

execFileSync(ip, ['link', 'set', 'lo', 'up']);
for (const { port, socket } of relays) {
  const server = createServer({ noDelay: true }, (inner) => {
    const outer = connect(socket);
    inner.pipe(outer).pipe(inner);
    inner.on('error', () => outer.destroy());
    outer.on('error', () => inner.destroy());
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
}

try {
  const child = spawn(program, args, { stdio: ['ignore', 'inherit', 'inherit'] });
  child.on('exit', (code, signal) => process.exit(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  await once(child, 'spawn');
} catch (error) {
  console.error(`It cannot be run here: ${error instanceof Error ? error.message : error}`);
  process.exit(126);
}

while (!(await fetch(readyUrl).catch(() => null))?.ok) await sleep(200);
console.log(readyLine);
