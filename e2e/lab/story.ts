import { cast, fullHeap, ledgerGate, pause, type Story, wrongPassword } from './cast';
import type { App } from './controller/app';
import type { Lab } from './lab';

type Say = (app: App, line: string) => void;

/** Takes a ramp step. The pause counts from the step's start, as the controller's does from Temporal's timestamp. */
async function rampFor(app: App, percentage: number, seconds: number, say: Say): Promise<void> {
  say(app, `${app.target} takes ${percentage}% of new workflows for ${seconds} s`);
  await Promise.all([app.ramp(percentage), pause(seconds)]);
}

async function rollOut(app: App, say: Say): Promise<void> {
  await app.registered();
  await rampFor(app, 10, 30, say);
  await rampFor(app, 50, 30, say);
  await app.promote();
}

async function drill(app: App, say: Say): Promise<void> {
  const old = app.target;
  const pinned = await app.startWorkflow({ build: old, count: 3 });
  const build = await app.deploy('2.10.2', { suffix: '8d45' });
  say(app, `${build} is deployed; until it polls, KEDA says "Version not found"`);
  await rollOut(app, say);
  say(app, `${build} is current; ${old} drains its 3 pinned workflows`);
  await pause(20);
  await pinned.end();
  await app.drained(old);
  say(app, `${old} has drained`);
  await pause(20);
  await app.scaleDown(old);
  say(app, `${old} is scaled down, and its ScaledObject deleted`);
  await pause(10);
  await app.prune(old);
  say(app, `${old} is pruned`);
}

async function outage(app: App, say: Say): Promise<void> {
  const old = app.target;
  await app.startWorkflow({ build: old, count: 7 });
  const build = await app.deploy('0.13.2', { suffix: 'f678', memoryLimit: '256Mi' });
  say(app, `${build} is deployed, with half the memory`);
  await rollOut(app, say);
  say(app, `${build} is current; ${old} drains its 7 pinned workflows`);
  await pause(15);
  app.workers(build).crashLoop('oom', fullHeap);
  say(app, `${build} runs out of memory; Temporal still lists its pollers, and the controller says ActivePollers`);
  for (let batch = 0; batch < 7; batch++) {
    await pause(4);
    await app.startWorkflow({ type: 'quick', count: 6 });
  }
  say(app, '42 workflows are waiting');
}

async function failedGate(app: App, say: Say): Promise<void> {
  const old = app.target;
  const build = await app.deploy('4.2.0', { suffix: '77bd' });
  await app.registered();
  await app.runGate(ledgerGate);
  say(app, `${build} fails its gate; ${old} still serves`);
}

async function crashAtStart(app: App, say: Say): Promise<void> {
  const old = app.target;
  // Before its pod exists, so that it never polls.
  app.workers('2.4.0-9c7d').crashLoop('error', wrongPassword);
  const build = await app.deploy('2.4.0', { suffix: '9c7d', env: { PGUSER: 'rewards' } });
  say(app, `${build} cannot sign in to its database, and exits; ${old} still serves`);
}

async function fallAsleep(app: App, say: Say): Promise<void> {
  await app.scaler(app.target).sleep();
  say(app, 'KEDA scales it to zero, which is no fault');
}

async function slowRollout(app: App, say: Say): Promise<void> {
  await app.deploy('5.7.0', { suffix: '6f49' });
  await app.registered();
  await app.runGate();
  say(app, `${app.target} passes its gate`);
  await rampFor(app, 10, 30, say);
  await app.ramp(50);
  say(app, `${app.target} takes 50% of new workflows for an hour`);
}

async function badBuild(app: App, say: Say): Promise<void> {
  await app.register('1.1.0', { suffix: '7bbf', bug: 'fail' });
  say(app, `${app.target} polls well, and fails every workflow that it takes`);
  await rampFor(app, 10, 30, say);
  await app.ramp(50);
  say(app, `${app.target} takes 50% of new workflows, and the controller sees nothing wrong`);
}

/** About three minutes in the life of eight deployments. */
export async function playStory(lab: Lab, narrate: (line: string) => void): Promise<Story> {
  const say: Say = (app, line) => narrate(`${app.deploymentName}: ${line}`);
  const orders = await lab.createDeployment(cast.orders);
  const checkout = await lab.createDeployment(cast.checkout);
  const invoicer = await lab.createDeployment(cast.invoicer);
  const nightly = await lab.createDeployment(cast.nightly);
  const indexer = await lab.createDeployment(cast.indexer);
  const notifier = await lab.createDeployment(cast.notifier);
  const charges = await lab.createDeployment(cast.charges);
  const rewards = await lab.createDeployment(cast.rewards);

  async function release(app: App, tag: string, suffix: string): Promise<void> {
    say(app, `${await app.release(tag, { suffix })} is current`);
  }

  // Two at a time, so that on a small machine no worker outlasts its startup grace.
  await Promise.all([release(orders, '2.10.1', 'fcc8'), release(checkout, '0.13.1', '4955')]);
  await Promise.all([release(invoicer, '4.1.3', 'c9f4'), release(nightly, '3.0.4', 'b58c')]);
  await Promise.all([release(indexer, '1.8.0', '5d66'), release(notifier, '5.6.2', 'd7b8')]);
  await Promise.all([release(charges, '1.0.0', '9996'), release(rewards, '2.3.1', '64bf')]);
  const traffic = charges.sendTraffic();
  await Promise.all([
    drill(orders, say),
    pause(7).then(() => outage(checkout, say)),
    pause(20).then(() => failedGate(invoicer, say)),
    pause(35).then(() => fallAsleep(nightly, say)),
    pause(45).then(() => badBuild(charges, say)),
    pause(65).then(() => crashAtStart(rewards, say)),
    pause(80).then(() => slowRollout(notifier, say)),
    // The demo opens 30 s before the end, and the outage must be well under way by then.
    pause(140),
  ]);

  return {
    async epilogue(): Promise<void> {
      await pause(600);
      traffic.stop();
      await charges.deploy('1.0.0', { suffix: '9996' });
      say(charges, `${charges.target} is the target again`);
      await pause(3000);
      await notifier.promote();
      say(notifier, `${notifier.target} is current`);
    },
  };
}
