import { type Dashboard, startDashboard } from './dashboard';
import { type Lab, startLab } from './lab';
import { readOptions, UsageError, usage } from './options';
import { playSoak, soakTemporal } from './real/soak';
import { playRealStory } from './real/story';
import { playStory } from './story';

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

function fail(error: Error): Promise<void> {
  if (!ending) console.error(error instanceof UsageError ? `${error.message}\n\n${usage}` : error.message);
  return end(1);
}

function narrate(line: string): void {
  console.log(`${new Date().toISOString().slice(11, 19)}Z  ${line}`);
}

async function main(): Promise<void> {
  const options = readOptions(process.argv.slice(2));
  if (options.help) {
    console.log(usage);
    return;
  }
  const { bare, crds, real, soak, dashboardFlags: flags } = options;
  narrate(`Starting etcd, Kubernetes and Temporal${real ? ', and then the real programs' : ''}`);
  lab = await startLab({ bare, crds, real, temporal: soak ? soakTemporal : undefined });
  void lab.real?.ended.then(fail);
  // The lab's short timings would take the real programs' own waits, of up to 30 s, for faults.
  if (options.dashboard) dashboard = await startDashboard(lab, { flags, fast: !real });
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

  if (soak && dashboard) return end((await playSoak(lab, dashboard, soak, narrate)) ? 0 : 1);
  const story = bare ? undefined : await (real ? playRealStory : playStory)(lab, narrate);
  if (options.once) return end(0);
  narrate(`${story ? 'The story is over. ' : ''}The lab stays up until Ctrl-C`);
  await story?.epilogue();
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void end(0));
// The launcher cannot pass a SIGKILL on.
const launcher = process.ppid;
setInterval(() => process.ppid !== launcher && void end(1), 500).unref();
main().catch(fail);
