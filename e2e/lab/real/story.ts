import { cast, fullHeap, ledgerGate, pause, type Story, wrongPassword } from '../cast';
import type { GateRun } from '../controller/status';
import type { Lab } from '../lab';
import { RealApp } from './app';

type Say = (app: RealApp, line: string) => void;

async function rampsTo(app: RealApp, build: string, percentage: number, say: Say): Promise<void> {
  await app.until(build, `to take ${percentage}%`, (version) => version?.rampPercentage === percentage);
  say(app, `${build} takes ${percentage}% of new workflows`);
}

async function rollOut(app: RealApp, build: string, say: Say): Promise<void> {
  await rampsTo(app, build, 10, say);
  await rampsTo(app, build, 50, say);
  await app.reaches(build, 'Current');
}

async function drill(app: RealApp, old: string, say: Say): Promise<void> {
  const pinned = await app.startWorkflow({ build: old, count: 3 });
  const build = await app.deploy('2.10.2');
  say(app, `${build} is deployed`);
  await rollOut(app, build, say);
  say(app, `${build} is current; ${old} drains its 3 pinned workflows`);
  await pause(20);
  await pinned.end();
  await app.reaches(old, 'Drained');
  say(app, `${old} has drained`);
  await app.until(old, 'to be pruned', (version) => !version);
  say(app, `${old} is scaled down, and its Deployment deleted`);
}

async function outage(app: RealApp, old: string, say: Say): Promise<void> {
  await app.startWorkflow({ build: old, count: 7 });
  const build = await app.deploy('0.13.2', { memoryLimit: '256Mi' });
  say(app, `${build} is deployed, with half the memory`);
  await rollOut(app, build, say);
  say(app, `${build} is current; ${old} drains its 7 pinned workflows`);
  await pause(15);
  app.workers(build).crashLoop('oom', fullHeap);
  say(app, `${build} runs out of memory; Temporal still lists its pollers`);
  for (let batch = 0; batch < 7; batch++) {
    await pause(4);
    await app.startWorkflow({ type: 'quick', count: 6 });
  }
  say(app, '42 workflows are waiting');
  // Long enough for the dashboard to read them all.
  await pause(20);
}

async function failedGate(app: RealApp, old: string, say: Say): Promise<void> {
  const build = await app.deploy('4.2.0', {}, ledgerGate);
  await app.until(build, 'to fail its gate', (version) =>
    ((version?.testWorkflows ?? []) as GateRun[]).some(({ status }) => status === 'Failed'),
  );
  say(app, `${build} fails its gate; ${old} still serves`);
}

async function crashAtStart(app: RealApp, old: string, say: Say): Promise<void> {
  const build = await app.deploy('2.4.0', { crash: 'error' });
  app.workers(build).crashLoop('error', wrongPassword);
  say(app, `${build} cannot sign in to its database, and exits; ${old} still serves`);
}

async function fallAsleep(app: RealApp, build: string, say: Say): Promise<void> {
  if (!app.options.keda) return;
  await app.scaledToZero(build);
  say(app, 'KEDA has scaled it to zero, which is no fault');
}

async function slowRollout(app: RealApp, say: Say): Promise<void> {
  const build = await app.deploy('5.7.0');
  await rampsTo(app, build, 10, say);
  await rampsTo(app, build, 50, say);
}

async function badBuild(app: RealApp, say: Say): Promise<void> {
  const build = await app.deploy('1.1.0', { bug: 'fail' });
  say(app, `${build} is deployed, and fails every workflow that it takes`);
  await rampsTo(app, build, 10, say);
  await rampsTo(app, build, 50, say);
}

/** The lab's story, with the real programs taking every step. */
export async function playRealStory(lab: Lab, narrate: (line: string) => void): Promise<Story> {
  const say: Say = (app, line) => narrate(`${app.deploymentName}: ${line}`);
  async function release(name: keyof typeof cast, tag: string): Promise<[RealApp, string]> {
    const app = await RealApp.create(lab, cast[name]);
    const build = await app.release(tag);
    say(app, `${build} is current`);
    return [app, build];
  }

  // A few at a time, so that on a small machine no worker outlasts its startup grace.
  const [orders, checkout] = await Promise.all([release('orders', '2.10.1'), release('checkout', '0.13.1')]);
  const [invoicer, nightly] = await Promise.all([release('invoicer', '4.1.3'), release('nightly', '3.0.4')]);
  const [[notifier], [charges]] = await Promise.all([
    release('notifier', '5.6.2'),
    release('charges', '1.0.0'),
    release('indexer', '1.8.0'),
  ]);
  const rewards = await release('rewards', '2.3.1');
  const traffic = charges.sendTraffic();
  await Promise.all([
    drill(...orders, say),
    pause(7).then(() => outage(...checkout, say)),
    pause(20).then(() => failedGate(...invoicer, say)),
    fallAsleep(...nightly, say),
    pause(45).then(() => badBuild(charges, say)),
    pause(65).then(() => crashAtStart(...rewards, say)),
    pause(80).then(() => slowRollout(notifier, say)),
  ]);

  return {
    async epilogue(): Promise<void> {
      // Before the bad build's pause is over, or the controller would promote it.
      await pause(300);
      traffic.stop();
      say(charges, `${await charges.deploy('1.0.0')} is the target again`);
    },
  };
}
