import type { Advice, Hit, Rule } from '../findings/rule';
import { listNames, named, type Phrase, say, withFullStop } from '../format/sentence';
import { compareText, plural } from '../format/text';
import { HOUR, iso } from '../format/time';
import type { Template } from '../observation';
import { conditionOf, whyOf } from '../observation';
import { isRejected, type ScalerState, scaledWorkload } from '../scene/scalers';
import type { Scene, Version } from '../scene/scene';
import { blindSpotOf, misdirectionOf } from '../scene/triggers';
import { thresholds } from '../settings/thresholds';
import { isServing } from '../views/health';
import { kubectl, resourceOfKind, resumeScaler, scalerName } from './commands';
import { build, conditionClue, liveVersions, scaledVersions } from './phrases';
import { replicaOwnersConflict } from './replica-owners';
import { cannotSee, mendTrigger, misdirected, redirections } from './trigger-phrases';

function describeScaler(scene: Scene, scaler: ScalerState): Advice {
  return { text: 'Read its conditions and Events', command: kubectl(scene, 'describe', scalerName(scaler)) };
}

function describeTemplate(scene: Scene, { name }: Template): Advice {
  return {
    text: 'Describe the template',
    command: kubectl(scene, 'describe', `workerresourcetemplates.temporal.io/${name}`),
  };
}

function templatesOf(scene: Scene): Template[] {
  return scene.kubernetes.templates.toSorted((a, b) => compareText(a.name, b.name));
}

function eachScaler(
  scene: Scene,
  check: (scaler: ScalerState, version: Version) => (Omit<Hit, 'nextSteps'> & Partial<Hit>) | null,
  versions = scaledVersions(scene),
): Hit[] {
  return versions.flatMap((version) =>
    version.scalers.flatMap((scaler) => {
      const hit = check(scaler, version);
      if (!hit) return [];
      const nextSteps = [describeScaler(scene, scaler)];
      return [{ version, instance: scaler.name, nextSteps, ...hit }];
    }),
  );
}

/** A scaler's fault explains an outage only where it leaves the version at zero. */
const atZeroSymptoms = ['NoActivePollers', 'ScaledToZero', 'BacklogStalled'];

function explainsFor({ workload }: Version): string[] {
  return workload?.wanted === 0 ? atZeroSymptoms : ['WorkersSaturated'];
}

function stuckAt({ workload }: Version): string {
  return workload?.wanted === 0
    ? 'Nothing wakes it from zero.'
    : `It stays at ${plural(workload?.wanted ?? 0, 'replica')}, whatever the backlog.`;
}

function failingScalers(scene: Scene): Hit[] {
  const scaled = scaledVersions(scene);
  const versions = liveVersions(scene).filter((each) => scaled.includes(each) || each.scalers.some(isRejected));
  return eachScaler(
    scene,
    (scaler, version) => {
      // KEDA leaves Ready at Unknown until it has looked at the object, and for ever when it is not running.
      const error = scaler.error ?? (scaler.ready === null && !scaler.paused ? 'it has reported no status' : null);
      // That an unregistered build is not found is VersionNotRegistered's news.
      if (!error || (!version.registered && scaler.lacksBuild)) return null;
      const fallback = conditionOf(scaler.conditions, 'Fallback')?.status;
      return {
        summary: say`The autoscaler of ${build(version)} ${fallback ? 'is in fallback' : 'fails'}: ${error}`,
        impact: fallback ? 'It runs at the fallback replica count, whatever the backlog.' : stuckAt(version),
        // KEDA wraps the error in the names of each deployment. Without an Event, its words fit any fault.
        sharedCause:
          scaler.errorAt === null ? undefined : error.replace(/\(deploymentName=.*?\)|s\d+-temporal-\S+/g, ''),
        explains: explainsFor(version),
        evidence: [
          { text: withFullStop(say`${named(scaler.name)}: ${error}`), at: scaler.errorAt },
          ...scaler.conditions
            .filter(({ type, status }) => type === 'Ready' && !status)
            .map((each) => conditionClue('The autoscaler', each)),
        ],
      };
    },
    versions,
  );
}

function failingTemplates(scene: Scene): Hit[] {
  return templatesOf(scene).flatMap((template): Hit[] => {
    const stalled = template.conditions.find(({ type, status }) => type === 'Stalled' && status);
    const ready = stalled ?? conditionOf(template.conditions, 'Ready');
    const errors = template.versions.filter(({ error }) => error).sort((a, b) => compareText(a.buildId, b.buildId));
    if (errors.length === 0 && !stalled && ready?.status !== false) return [];
    const [first] = errors;
    return [
      {
        instance: template.name,
        needs: ['templates'],
        summary: say`Template ${named(template.name)} fails to apply: ${first?.error ?? whyOf(ready)}`,
        impact: say`${first ? listNames(errors.map(({ buildId }) => buildId)) : 'Its versions'} will not get this ${template.kind ?? 'object'} as written.`,
        explains: ['ReconcileBlocked'],
        evidence: ready
          ? [conditionClue(named(template.name), ready)]
          : errors
              .slice(0, 1)
              .map(({ buildId, error }) => ({ text: withFullStop(say`For ${named(buildId)}: ${error ?? ''}`) })),
        nextSteps: [describeTemplate(scene, template)],
      },
    ];
  });
}

const scalerNotReady: Rule = {
  id: 'ScalerNotReady',
  group: 'Autoscaling',
  title: 'Autoscaler not ready',
  aliases: ['KEDAScalerFailed', 'TriggerError', 'FailedGetExternalMetric'],
  severity: 'warning',
  held: true,
  firesWhen: 'A ScaledObject is not Ready or is in fallback, an HPA gets no metric, or a template fails to apply.',
  meaning:
    "The version no longer follows its backlog. KEDA's condition is generic, so the finding quotes the Event that has the real error. “Version not found” before a build registers is normal.",
  mend: "Mend what the error names, most often the trigger's endpoint, TLS or credentials.",
  explains: [...atZeroSymptoms, 'WorkersSaturated', 'ReconcileBlocked'],
  needs: ['autoscalers'],
  check: (scene) => [...failingScalers(scene), ...failingTemplates(scene)],
};

const scalerMissing: Rule = {
  id: 'ScalerMissing',
  group: 'Autoscaling',
  title: 'Autoscaler missing',
  severity: 'warning',
  held: true,
  firesWhen: 'A template says that it applied an autoscaler for a serving version, and the object is gone.',
  meaning: 'The controller applies a template only when its content changes, so it will not recreate the object.',
  mend: 'Change anything in the template, such as an annotation, so that it is applied again.',
  explains: [...atZeroSymptoms, 'WorkersSaturated'],
  needs: ['autoscalers', 'templates'],
  check: (scene) =>
    templatesOf(scene).flatMap((template) =>
      scaledVersions(scene).flatMap((version): Hit[] => {
        const applied = template.versions.find(({ buildId, error }) => buildId === version.buildId && !error);
        if (!applied || !version.workload || !isServing(version.phase) || !resourceOfKind.has(template.kind ?? ''))
          return [];
        if (version.scalers.some(({ kind }) => kind === template.kind)) return [];
        // It must differ from the last touch, but not from one reading to the next.
        const reapplied = iso(scene.now - (scene.now % HOUR));
        const touch = { spec: { template: { metadata: { annotations: { reapplied } } } } };
        const patch = [
          'patch',
          `workerresourcetemplates.temporal.io/${template.name}`,
          '--type=merge',
          '-p',
          JSON.stringify(touch),
        ];
        return [
          {
            version,
            instance: template.name,
            summary: say`The ${template.kind ?? 'autoscaler'} of ${build(version)} is gone, and the controller will not recreate it`,
            impact: stuckAt(version),
            explains: explainsFor(version),
            evidence: [
              {
                text: say`Template ${named(template.name)} says that it applied ${applied.resourceName ? named(applied.resourceName) : 'it'}.`,
              },
            ],
            nextSteps: [{ text: 'Touch the template, so that it is applied again', command: kubectl(scene, ...patch) }],
          },
        ];
      }),
    ),
};

const scalerPaused: Rule = {
  id: 'ScalerPaused',
  group: 'Autoscaling',
  title: 'Autoscaler paused',
  severity: 'info',
  held: true,
  firesWhen: 'A ScaledObject is paused by annotation.',
  meaning: 'It stays Ready while paused, but does not follow the backlog.',
  mend: 'Remove the annotation, from the template too if it is there.',
  explains: [...atZeroSymptoms, 'WorkersSaturated'],
  needs: ['autoscalers'],
  check: (scene) =>
    eachScaler(scene, (scaler, version) => {
      if (!scaler.paused) return null;
      const count = plural(scaler.pausedReplicas ?? scaledWorkload(scaler, version.workloads)?.wanted ?? 0, 'replica');
      const stillGrows = scaler.pausedOnly === 'in';
      return {
        summary: say`The autoscaler of ${build(version)} is paused${scaler.pausedOnly ? ` for scaling ${scaler.pausedOnly},` : ''} at ${count}`,
        impact: stillGrows
          ? 'It still grows with the backlog, but never shrinks.'
          : scaler.pausedOnly && version.workload?.wanted
            ? 'It can shrink, but not grow with the backlog.'
            : stuckAt(version),
        explains: stillGrows ? [] : explainsFor(version),
        evidence: [{ text: say`${named(scaler.name)} carries one of KEDA's pause annotations.` }],
        nextSteps: [resumeScaler(scene, scaler.name)],
      };
    }),
};

interface TriggerFault {
  what: Phrase;
  mend: Advice;
}

function triggerFault(scene: Scene, scaler: ScalerState, { memory, inGrace }: Version): TriggerFault | undefined {
  // A new version's queues register one by one.
  const polled = new Set(inGrace ? [] : memory.queues.map(({ name }) => name));
  return scaler.triggers.flatMap((trigger): TriggerFault[] => {
    const { taskQueue, buildId, buildFromEnv } = trigger;
    const wrong = misdirectionOf(scene, scaler, trigger);
    if (wrong) return [{ what: misdirected(wrong), mend: { text: redirections[wrong.key] } }];
    if (buildId === null && !buildFromEnv) {
      const what = say`its trigger for ${taskQueue === null ? 'Temporal' : named(taskQueue)} names no build ID`;
      return [{ what, mend: { text: redirections.build } }];
    }
    if (!taskQueue || polled.size === 0 || polled.has(taskQueue)) return [];
    const what = say`its trigger names ${named(taskQueue)}, which this build does not poll`;
    return [{ what, mend: { text: "In the template, correct the trigger's taskQueue" } }];
  })[0];
}

/** To leave a queue or a type out may be a choice, so it is a fault only while tasks pile up there and it could grow. */
function uncountedWork(scene: Scene, scaler: ScalerState, version: Version): TriggerFault | undefined {
  const wanted = scaledWorkload(scaler, version.workloads)?.wanted ?? 0;
  if (scaler.otherTriggers || version.workloads.length > 1 || wanted === 0 || wanted >= scaler.max) return undefined;
  return version.queues
    .filter(({ state, backlog }) => state === 'busy' && backlog?.count && backlog.ageMs > thresholds.saturatedWaitMs)
    .flatMap((queue): TriggerFault[] => {
      const spot = blindSpotOf(scene, scaler, queue);
      return spot ? [{ what: say`it ${cannotSee(spot, queue)}`, mend: mendTrigger(spot, queue) }] : [];
    })[0];
}

const scalerNotPerVersion: Rule = {
  id: 'ScalerNotPerVersion',
  group: 'Autoscaling',
  title: 'Autoscaler watches the wrong backlog',
  severity: 'warning',
  held: true,
  firesWhen:
    'A temporal trigger has no build ID or one that this KEDA ignores, names another build, deployment, Temporal namespace or queue, or leaves out the tasks that saturated workers cannot keep up with.',
  meaning:
    'The controller fills in namespace, workerDeploymentName and workerDeploymentBuildId only where the template has them as empty strings. KEDA reads the last two from 2.20.',
  mend: 'Set all three to "" in the trigger, and check its taskQueue and queueTypes.',
  explains: [...atZeroSymptoms, 'WorkersSaturated'],
  needs: ['autoscalers'],
  check: (scene) =>
    eachScaler(scene, (scaler, version) => {
      const fault = triggerFault(scene, scaler, version) ?? uncountedWork(scene, scaler, version);
      if (!fault) return null;
      const queues = [...new Set(version.memory.queues.map(({ name }) => name))];
      return {
        summary: say`The autoscaler of ${build(version)} scales on the wrong backlog: ${fault.what}`,
        impact: 'It may stay small while its own tasks wait, or grow for tasks it cannot take.',
        explains: explainsFor(version),
        evidence: [
          {
            text: say`${named(scaler.name)} scales a build that polls ${queues.length > 0 ? listNames(queues) : 'no queue yet'}.`,
          },
        ],
        nextSteps: [fault.mend, describeScaler(scene, scaler)],
      };
    }),
};

export const autoscalingRules: Rule[] = [
  scalerNotReady,
  scalerMissing,
  scalerPaused,
  scalerNotPerVersion,
  replicaOwnersConflict,
];
