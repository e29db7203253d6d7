import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { type Config, checkAddresses } from '../config/config';
import { findTargets, type Target } from '../kubernetes/kubeconfig';
import type { RunningMonitor } from '../monitor/assemble';
import { packageFolder } from '../package-folder';
import { startReplay } from '../recording/replay';
import { StartupError } from '../startup-error';
import { watch } from './watch';

/** What the dashboard shows. */
export type Subject = { targets: Target[] } | { recording: string; demo: boolean };

const demo: Subject = { recording: join(packageFolder, 'server', 'recording', 'demo.jsonl'), demo: true };

/** The demo stands in only when nothing at all names a cluster: a broken kubeconfig throws. */
export function chooseSubject(config: Config): Subject {
  if (config.replay) return { recording: config.replay, demo: false };
  if (config.demo) return demo;
  const targets = findTargets(config, { env: process.env, home: homedir() });
  if (targets) {
    checkAddresses(
      config.temporalAddresses,
      targets.map(({ name }) => name),
    );
    return { targets };
  }
  if (process.env.KUBERNETES_SERVICE_HOST) {
    throw new StartupError(
      'This pod has no service account token. Set automountServiceAccountToken, or pass --kubeconfig.',
    );
  }
  if (config.record)
    throw new StartupError('There is no kubeconfig, so there is nothing to record. Name one with --kubeconfig.');
  return demo;
}

export async function startSubject(subject: Subject, config: Config, log: Logger): Promise<RunningMonitor> {
  if ('targets' in subject) return watch(subject.targets, config, log);
  const replay = await startReplay(subject.recording, subject.demo, config, log);
  log.info(
    subject.demo
      ? 'Playing the demo, a recording. To watch a real cluster, pass --kubeconfig FILE'
      : `Showing the recording ${subject.recording}`,
  );
  return replay;
}
