import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Bench } from '../bench';
import { race, time, timed, times } from '../figures';

export async function fleetApi({ dashboard, servers, fleet, report }: Bench): Promise<void> {
  const env: Record<string, string> = { HOME: servers.sandbox.dir, KUBECONFIG: servers.readOnlyKubeconfig };
  const kubectl = (): Promise<unknown> =>
    promisify(execFile)(servers.programs.kubectl, ['get', 'workerdeployments', '-A', '-o', 'json'], {
      env: env as NodeJS.ProcessEnv,
      maxBuffer: Infinity,
    });
  const [ours, theirs] = await race(
    9,
    () => timed(() => dashboard.text('/api/v1/deployments')),
    () => timed(kubectl),
  );
  report.add({
    what: `The fleet's API reply, at ${fleet.size}`,
    figure: `${time(ours)}; kubectl ${time(theirs)}; ${times(theirs / ours)} sooner`,
    target: 'at least 10 times sooner',
    met: theirs / ours >= 10,
  });
}
