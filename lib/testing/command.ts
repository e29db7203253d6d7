import { assess } from '../assess';
import { iso, MINUTE, SECOND } from '../format/time';
import { judgeCheck } from '../terminal/check';
import { remoteSnapshot } from '../terminal/remote';
import { type DeploymentSnapshot, type FleetSnapshot, type Named, nextSnapshot } from '../terminal/snapshot';
import { judgeWait, type WaitGoal, type WaitState } from '../terminal/wait';
import type { StatusView } from '../views';
import type { World } from './world';

export const publicUrl = 'https://rollcall.example';
const named: Named = { cluster: null, namespace: 'shop', name: 'orders' };

type Change = Partial<Omit<FleetSnapshot, 'status'>> & { status?: Partial<StatusView> };

/** `check` and `wait` over a world. Each call judges it as it is now, with the test's change to the snapshot. */
function commandOver(world: World, look: (status: StatusView, startedAt: number) => FleetSnapshot) {
  const startedAt = world.now;
  let waited: WaitState | null = null;
  const snapshot = ({ status, ...rest }: Change = {}): FleetSnapshot => {
    const calm = { now: iso(world.now), listing: 'synced' as const, sources: [], findings: [], historyProblem: null };
    return { ...look({ ...calm, ...status }, startedAt), ...rest };
  };
  const check = (change?: Change) => judgeCheck(snapshot(change), named, publicUrl);
  const wait = (goal: Partial<WaitGoal> = {}, change?: Change): WaitState => {
    const plain = { named, build: null, image: null, soakMs: 0, failOnCritical: false, publicUrl };
    waited = judgeWait(snapshot(change), { ...plain, ...goal }, waited);
    return waited;
  };
  const runWhile = (goesOn: () => boolean, mostMs: number): { tookMs: number } => {
    const fromAt = world.now;
    while (goesOn() && world.now - fromAt < mostMs) world.run(5 * SECOND);
    return { tookMs: world.now - fromAt };
  };
  return {
    snapshot,
    check,
    wait,
    /** As the command would end: at the first final report. */
    checkToEnd: () => ({ ...runWhile(() => check().awaited.length > 0, 3 * MINUTE), ...check().report }),
    waitToEnd: (goal?: Partial<WaitGoal>) => ({
      ...runWhile(() => wait(goal).state === 'waiting', 10 * MINUTE),
      ...wait(goal),
    }),
  };
}

/** Starts a command on the world: it knows nothing of the past. */
export function command(world: World): ReturnType<typeof commandOver> {
  let deployment: DeploymentSnapshot | undefined;
  world.judge = (observation, _, settings, now) => {
    const assessment = assess(observation, deployment?.own?.memory ?? null, settings, now);
    deployment = nextSnapshot(deployment, assessment, observation, settings);
    return assessment;
  };
  world.stopRollcall().startRollcall();
  return commandOver(world, (status, startedAt) => {
    const deployments = deployment ? [deployment] : [];
    return { startedAt, now: world.now, status, deployments, clusters: [], suspected: [] };
  });
}

/** Starts a command with `--server`, on the Rollcall that has watched the world all along. */
export function serverCommand(world: World, ignoreRules: string[] = []): ReturnType<typeof commandOver> {
  return commandOver(world, (status, startedAt) =>
    remoteSnapshot(status, [world.view], { named, namespaces: [], ignoreRules }, startedAt),
  );
}
