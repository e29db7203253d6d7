// The suggested commands that no fault of triage.lab.spec.ts brings up.
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { assess } from '@/lib/assess';
import { assessCluster } from '@/lib/assess/cluster';
import { DAY } from '@/lib/format/time';
import { defaultSettings } from '@/lib/settings/settings';
import { type Frame, framesOf, inspect } from '@/server/recording/read';
import { temporalApi } from '../lab/controller/manifests';
import { startDashboard, waitFor } from '../lab/index';
import { apiPath, findingsOf, getJson, untilHealth } from '../support/api';
import { forms, scaling } from '../support/command-forms';
import { test as labTest } from '../support/lab-test';
import { Terminal } from '../support/terminal';

const settings = { ...defaultSettings, holdTimeMs: 0, startupGraceMs: 0 };

const named = (apiVersion, kind, name) => ({ apiVersion, kind, metadata: { namespace: 'rare', name } });
const ofRule = (findings, rule) => findings.filter((finding) => finding.rule === rule);

function age(facts) {
  for (const [key, value] of Object.entries(facts)) if (key.endsWith('At') && value) facts[key] -= 2 * DAY;
}

/** A dashboard that records what it sees, and a terminal for the commands that its findings suggest. */
async function startRules(lab) {
  const recording = join(lab.dir, 'recording.jsonl');
  const dashboard = await startDashboard(lab, {
    flags: ['--namespace', 'rare', '--hold-time', '1s', '--record', recording],
  });
  const terminal = new Terminal(lab);
  const create = (name, options = {}) => lab.createDeployment({ namespace: 'rare', name, ...options });

  async function fired(app, rule, words = '') {
    const matching = async () => {
      const found = ofRule(await findingsOf(dashboard, app), rule).filter((f) => f.summary.includes(words));
      return found.length > 0 && found;
    };
    const findings = await waitFor(`${rule} ${words}`, matching);
    await terminal.inspect(findings);
    return findings;
  }

  const cleared = (app, rule) =>
    expect.poll(async () => ofRule((await getJson(dashboard, apiPath(app))).findings, rule)).toEqual([]);

  async function lastFrame(isWanted) {
    let last: Frame;
    for await (const frame of framesOf(recording, (await inspect(recording)).frames, 0)) {
      if (isWanted(frame)) last = frame;
    }
    return structuredClone(last);
  }

  /** For a rule that takes hours or eighty versions: judges the lab's real facts, once `doctor` has aged them. */
  async function doctored(app, rule, doctor) {
    const findings = await waitFor(
      rule,
      async () => {
        const { at, deployment } = await lastFrame((frame) => frame.deployment?.ref.name === app.name);
        doctor(deployment, (build) => deployment.temporal.routing.versions.find(({ buildId }) => buildId === build));
        const found = ofRule(assess(deployment, null, settings, at).view.findings, rule);
        return found.length > 0 && found;
      },
      { intervalMs: 1000 },
    );
    await terminal.inspect(findings);
    return findings;
  }

  return { dashboard, terminal, create, fired, cleared, lastFrame, doctored };
}

const test = labTest.extend({ rules: async ({ lab }, use) => use(await startRules(lab)) });

test('the commands for a dropped queue and a failed gate', async ({ rules }) => {
  const app = await rules.create('dropped', { queues: ['kept', 'lost'] });
  await app.release('1');
  await app.register('2', { queues: ['kept'] });
  const [run] = await app.runGate({ workflowType: 'failingGate' });
  await rules.terminal.mend(await rules.fired(app, 'GateFailed'));
  await rules.fired(app, 'TaskQueueDropped');
  // Temporal refuses the gate's workflow ID for as long as it has the failed run.
  const [again] = await waitFor('the gate to start again', () => app.startGate({ workflowType: 'passingGate' }));
  expect(again.workflowID).toBe(run.workflowID);
  await rules.cleared(app, 'GateFailed');
  rules.terminal.expectProven(forms.droppedQueue);
});

test('the commands of a sunset', async ({ lab, rules }) => {
  const app = await rules.create('sunset', { keda: true, sunset: { scaledownDelay: '1s', deleteDelay: '1s' } });
  const old = await app.release('1');
  const pinned = await app.startWorkflow({ build: old });
  const build = await app.release('2');
  const ageOld = ({ kubernetes }, summary) => {
    const workload = kubernetes.workloads.find(({ buildId }) => buildId === old);
    for (const facts of [summary(old), workload, ...kubernetes.resource.deprecated]) age(facts);
  };
  await rules.doctored(app, 'DrainingLong', ageOld);
  await pinned.end();
  await app.drained(old);
  await rules.terminal.mend(await rules.fired(app, 'ReplicaOwnersConflict', 'scales it back up'));
  await rules.cleared(app, 'ReplicaOwnersConflict');
  await rules.doctored(app, 'SunsetOverdue', ageOld);

  await app.scaleDown(old);
  await lab.kube.delete(app.child(old));
  const crowded = await rules.doctored(app, 'VersionLimitNear', ({ kubernetes, temporal }, summary) => {
    expect(kubernetes.workloads).toHaveLength(1);
    const { createdAt } = summary(build);
    for (let n = 0; n < 80; n++) temporal.routing.versions.push({ ...summary(old), buildId: `x${n}`, createdAt });
  });
  await rules.terminal.mend(crowded);
  const describe = () => lab.temporalCli('worker', 'deployment', 'describe', '--name', app.deploymentName);
  await expect.poll(describe).not.toContain(old);

  await lab.kube.delete(app.resource());
  // Before 1.37, Kubernetes takes no minimum of zero by default.
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: app.child(build).metadata.name };
  const hpa = {
    ...named('autoscaling/v2', 'HorizontalPodAutoscaler', 'own'),
    spec: { scaleTargetRef, maxReplicas: 2 },
  };
  await lab.kube.apply(hpa);
  const ownHpa = ({ kubernetes }) => kubernetes.autoscalers.find(({ name }) => name === 'own');
  const [stuck] = await rules.doctored(app, 'DeletionStuck', (facts) => {
    ownHpa(facts).min = 0;
    age(facts.kubernetes.resource);
  });
  await rules.terminal.follow(stuck.nextSteps, scaling.pause, scaling.deleteHpa, scaling.stop);
  const { annotations } = (await lab.kube.get(app.scaler(build).object)).metadata;
  expect(annotations).toMatchObject({ 'autoscaling.keda.sh/paused-replicas': '0' });
  await app.workers(build).gone();
  rules.terminal.expectProven(forms.sunset);
});

test('the commands about KEDA', async ({ lab, rules }) => {
  const app = await rules.create('keda', { keda: true });
  const build = await app.release('1');
  const { object } = app.scaler(build);
  await lab.kube.patch(object, { metadata: { annotations: { 'autoscaling.keda.sh/paused-replicas': '1' } } });
  await rules.terminal.mend(await rules.fired(app, 'ScalerPaused'));
  await rules.cleared(app, 'ScalerPaused');

  await lab.kube.patch(app.resource(), { spec: { replicas: 1 } });
  await rules.terminal.mend(await rules.fired(app, 'ReplicaOwnersConflict'));
  await rules.cleared(app, 'ReplicaOwnersConflict');

  await lab.kube.patch(object, { spec: { triggers: [{ type: 'temporal', metadata: { taskQueue: 'keda' } }] } });
  await rules.fired(app, 'ScalerNotPerVersion');

  // The controller applies a template again only when its content changes.
  const template = named(temporalApi, 'WorkerResourceTemplate', 'keda-scaler');
  const before = (await lab.kube.get(template)).spec.template;
  await lab.kube.delete(object);
  await rules.terminal.mend(await rules.fired(app, 'ScalerMissing'));
  const after = (await lab.kube.get(template)).spec.template;
  expect(after).not.toEqual(before);
  expect(after).toMatchObject(before);

  const lastTransitionTime = new Date().toISOString();
  const failed = { type: 'Ready', status: 'False', reason: 'ApplyFailed', message: 'denied', lastTransitionTime };
  await lab.kube.setStatus(template, { conditions: [failed] });
  await rules.fired(app, 'ScalerNotReady', 'fails to apply');
  rules.terminal.expectProven(forms.keda);
});

test('the commands for a mutable tag, zero replicas in the spec, and an HPA', async ({ lab, rules }) => {
  const app = await rules.create('plain');
  const build = await app.release('latest');
  await rules.fired(app, 'MutableImageTag');

  await lab.kube.patch(app.resource(), { spec: { replicas: 0 } });
  await app.scale(build, 0);
  await rules.terminal.mend(await rules.fired(app, 'ScaledToZero', 'sets replicas to 0'));
  await app.scale(build, (await lab.kube.get(app.resource())).spec.replicas);
  await untilHealth(rules.dashboard, app, 'healthy');

  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: app.child(build).metadata.name };
  const hpa = named('autoscaling/v2', 'HorizontalPodAutoscaler', 'plain');
  const labels = app.child(build).metadata.labels;
  await lab.kube.apply({ ...hpa, metadata: { ...hpa.metadata, labels }, spec: { scaleTargetRef, maxReplicas: 2 } });
  const conditions = [{ type: 'ScalingActive', status: 'False', reason: 'FailedGetResourceMetric', message: 'no' }];
  await lab.kube.setStatus(hpa, { desiredReplicas: 1, conditions });
  await rules.fired(app, 'ScalerNotReady');
  rules.terminal.expectProven(forms.plainDeployment);
});

test('the commands for a source that cannot be read', async ({ lab, rules }) => {
  await (await rules.create('seen')).release('1');
  const { at, cluster } = await waitFor('a reading of Temporal', () =>
    rules.lastFrame((frame) => frame.cluster?.temporal.length > 0),
  );
  const problem = (kind) => ({ kind, detail: kind, sinceAt: at });
  function judge(changes) {
    const { findings } = assessCluster({ ...cluster, ...changes }, [], settings, at);
    const commands = findings.flatMap(({ nextSteps }) => nextSteps).filter(({ command }) => command);
    expect(commands, JSON.stringify(changes)).not.toEqual([]);
    return findings;
  }
  const pods = cluster.watches.find(({ kind }) => kind === 'pods');
  for (const [kind, namespace] of [
    ['forbidden', null],
    ['forbidden', 'rare'],
    ['refused', null],
  ]) {
    await rules.terminal.inspect(
      judge({ watches: [{ ...pods, namespace, coverage: 'failed', problem: problem(kind) }] }),
    );
  }
  await rules.terminal.inspect(judge({ temporal: [{ ...cluster.temporal[0], problem: problem('refused') }] }));

  // connections.lab.spec.ts runs the port-forward, which does not end by itself.
  await lab.kube.apply(named('v1', 'Secret', 'mtls'));
  const [source] = cluster.temporal;
  const permission = { verbs: ['get'], resource: 'secrets', namespace: 'rare', name: 'mtls' };
  const service = { namespace: 'temporal-system', name: 'frontend', port: 7233 };
  for (const [kind, access] of [
    ['not-found', {}],
    ['forbidden', { obstacle: { permission } }],
    ['refused', { obstacle: { inTunnel: true }, service }],
    ['tls', { certificate: { holder: 'rare/mtls', endsAt: at } }],
  ]) {
    const temporal = [{ ...source, problem: problem(kind), access: { ...source.access, ...access } }];
    await rules.terminal.inspect(judge({ temporal }));
  }
  rules.terminal.expectProven(forms.unreadableSource);
});
