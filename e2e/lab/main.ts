import { parseArgs } from 'node:util';
import { type Dashboard, startDashboard } from './dashboard';
import { type Lab, startLab } from './lab';
import { playStory } from './story';

const usage = `Usage: npm run lab -- [OPTIONS] [-- DASHBOARD FLAGS]

  --bare          servers and kubelet only, for running a real controller
  --crds DIR      install the CRDs in this folder (default: ROLLCALL_LAB_CRDS, else the lab's own)
  --no-dashboard  play the story without the dashboard
  --once          exit when the story ends`;

const argv = process.argv.slice(2);
const split = argv.includes('--') ? argv.indexOf('--') : argv.length;
let lab: Lab | undefined;
let dashboard: Dashboard | undefined;
let ending = false;

async function end(code: number): Promise<void> {
  if (ending) return;
  ending = true;
  // First and gently, so that a recording is complete and does not end with the servers going away.
  await dashboard?.stop();
  await lab?.stop();
  process.exit(code);
}

function narrate(line: string): void {
  console.log(`${new Date().toISOString().slice(11, 19)}Z  ${line}`);
}

async function main(): Promise<void> {
  const flag = { type: 'boolean' } as const;
  const { values } = parseArgs({
    args: argv.slice(0, split),
    options: { bare: flag, crds: { type: 'string' }, 'no-dashboard': flag, once: flag, help: flag },
  });
  if (values.help) {
    console.log(usage);
    return;
  }
  narrate('Starting etcd, Kubernetes and Temporal');
  lab = await startLab({ bare: values.bare, crds: values.crds });
  if (!values.bare && !values['no-dashboard']) dashboard = await startDashboard(lab, { flags: argv.slice(split + 1) });
  const places = {
    Dashboard: dashboard?.url,
    'Temporal UI': lab.temporal.uiUrl,
    Temporal: lab.temporal.address,
    Kubeconfig: lab.kubeconfig,
    'Read-only': lab.readOnlyKubeconfig,
    kubectl: lab.programs.kubectl,
  };
  const lines = Object.entries(places).flatMap(([name, place]) => (place ? [`  ${name.padEnd(13)}${place}`] : []));
  console.log(`\n${lines.join('\n')}\n`);

  const story = values.bare ? undefined : await playStory(lab, narrate);
  if (values.once) return end(0);
  narrate(`${story ? 'The story is over. ' : ''}The lab stays up until Ctrl-C`);
  await story?.epilogue();
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void end(0));
// The launcher cannot pass a SIGKILL on.
const launcher = process.ppid;
setInterval(() => process.ppid !== launcher && void end(1), 500).unref();
main().catch((error: Error & { code?: unknown }) => {
  if (!ending)
    console.error(String(error.code).startsWith('ERR_PARSE_ARGS') ? `${error.message}\n\n${usage}` : error.message);
  return end(1);
});
