import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { fail, root, run } from './project.js';

const LARGEST_BYTES = 1_000_000;
const demo = join(root, 'server', 'recording', 'demo.jsonl');
const draft = join(root, '.lab', 'demo.jsonl');
const flags = {
  record: draft,
  'cluster-name': 'demo',
  // The lab's own UI will be gone when the demo plays.
  'temporal-ui-url': 'https://temporal.example.com',
  'poll-interval': '5s',
  'poller-timeout': '20s',
  'startup-grace': '30s',
  'hold-time': '30s',
};

rmSync(draft, { force: true });
const words = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, value]);
if (!run(process.execPath, ['scripts/lab.js', '--once', '--', '--crash-logs', ...words]))
  fail('The lab did not finish its story.');
// The workers' heartbeats name the machine that they run on.
const recording = readFileSync(draft, 'utf8').replaceAll(`"host":"${hostname()}"`, '"host":"lab-node"');
const size = Buffer.byteLength(recording);
if (size > LARGEST_BYTES) fail(`${draft} has ${size} bytes, and the demo may have ${LARGEST_BYTES}.`);
writeFileSync(demo, recording);
console.log(`Wrote ${demo} (${size} bytes)`);
