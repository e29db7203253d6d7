import type { Advice, Clue, Hit, Rule } from '../findings/rule';
import { named, type Phrase, say } from '../format/sentence';
import { capitalise, plural } from '../format/text';
import { runUrl, searchUrl } from '../links/temporal-ui';
import type { FailingRun } from '../observation';
import { temporalName } from '../observation/ref';
import { shareOf } from '../scene/phase';
import type { Scene, Version } from '../scene/scene';
import { queueNames } from '../scene/work';
import type { FailureKind, Link } from '../views';
import { against } from '../work/compare';
import type { Trouble } from '../work/diagnose';
import { FAILED, instant, RUNNING, runningOn, runsOf } from '../work/queries';
import { count, fails, outOf, percent } from '../work/words';
import { baselineOf } from '../work/worse';
import { temporalStep, workerLogs } from './commands';
import { build } from './phrases';
import { stopBuild } from './remedies';

/** The runs that share the commonest error. Messages that differ only in a number or an ID are the same error. */
function commonest(runs: FailingRun[]): FailingRun[] {
  const keyOf = ({ workflowType, activityType, failure }: FailingRun): string =>
    JSON.stringify([workflowType, activityType, failure?.type, failure?.message?.replace(/[\da-f-]{8,}|\d+/g, '')]);
  const read = runs.some(({ failure }) => failure) ? runs.filter(({ failure }) => failure) : runs;
  return (
    read.map((run) => read.filter((other) => keyOf(other) === keyOf(run))).sort((a, b) => b.length - a.length)[0] ?? []
  );
}

/** Visibility does not name the build on which a workflow task fails, so those runs are listed by their queues. */
function listQuery(scene: Scene, version: Version, kind: FailureKind, sinceAt: number): string {
  const deployment = temporalName(scene.ref);
  const name = { deployment, buildId: version.buildId };
  if (kind === 'workflows') return runsOf(name, FAILED, `CloseTime >= ${instant(sinceAt)}`);
  const queues = queueNames(version, 'workflow');
  return kind === 'workflowTasks' && queues.length > 0 ? runningOn(deployment, queues) : runsOf(name, RUNNING);
}

function failureOf(scene: Scene, { signal }: Trouble, query: string): Hit['failure'] {
  const same = commonest(signal.examples);
  const [run] = same;
  if (!run) return undefined;
  const { workflowType, activityType, failure } = run;
  const place = activityType ? say`activity ${named(activityType)} of ${named(workflowType)}` : named(workflowType);
  const what = failure?.type ? named(failure.type) : 'An error';
  const quote = failure?.message
    ? `: “${failure.message}”`
    : failure?.encrypted
      ? ', whose message a codec has encrypted'
      : '';
  const read = signal.examples.filter((each) => each.failure || !failure).length;
  const links = [
    { label: 'Open one', url: runUrl(scene.site, run) },
    { label: 'List all', url: searchUrl(scene.site, query) },
  ];
  return {
    text: say`${what} in ${place}${quote}, in ${same.length} of ${plural(read, 'run')} read.`,
    links: links.filter((link): link is Link => link.url !== null),
  };
}

function summaryOf({ work }: Scene, version: Version, { kind, cause, signal, past }: Trouble): Phrase {
  const does = say`${build(version, true)} ${fails(kind, signal)}`;
  const baseline = work.pair && cause === 'worse' && baselineOf(kind, signal, work.pair);
  if (work.pair && baseline) return say`${does}${against(baseline, work.pair)}`;
  if (cause === 'together') return say`${does}, and the other build has begun to fail too`;
  return cause === 'sudden' && past ? say`${does}, up from ${percent(past)} before` : does;
}

function impactOf({ resource, candidate }: Scene, version: Version, { kind, cause, signal }: Trouble): Phrase {
  const runs = `${signal.weight > 1 ? 'about ' : ''}${count(signal.failed)} workflows`;
  const harm = {
    workflows: `${runs} have failed.`,
    workflowTasks: `${runs} hang until a worker gets through their task.`,
    activities: `${runs} wait while an activity is retried.`,
  }[kind];
  const willGrow = version === candidate && resource?.strategy !== 'Manual';
  const share = `It gets ${shareOf(version)}${willGrow ? ', and the rollout goes on' : ''}.`;
  const traffic = version.phase === 'draining' ? 'It gets no new workflows.' : share;
  const doubt = {
    worse: '',
    together: ' Both builds began to fail together, so suspect a dependency that they share.',
    sudden: '',
    steady: kind === 'workflowTasks' ? '' : ' Nothing shows that this is new.',
  }[cause];
  return `${signal.unit === 'runs' ? capitalise(harm) : 'The workflows behind these attempts wait while they are retried.'} ${traffic}${doubt}`;
}

function evidenceOf({ work }: Scene, { buildId, kind, signal, cause }: Trouble): Clue[] {
  const { pair } = work;
  const shown = work.figures.filter(
    (each) => each.buildId === buildId || (pair && [pair.newer, pair.older].includes(each)),
  );
  const clues = shown.flatMap(({ buildId: id, sinceAt, kinds }): Clue[] => {
    const own = signal.unit === 'runs' ? kinds[kind].runs : kinds[kind].attempts;
    if (!own) return [];
    const text = say`${named(id)} ${fails(kind, own)} (${percent(own)}).`;
    return [own.unit === 'runs' ? { text, atLabel: 'Since', at: sinceAt } : { text }];
  });
  const attempts = shown.find((each) => each.buildId === buildId)?.kinds[kind].attempts;
  if (signal.unit === 'attempts') {
    clues.push({ text: 'Only heartbeats show this, and they count every retry of the same run.' });
  } else if (attempts && attempts.runs > 0) {
    clues.push({ text: `Its heartbeats show that ${outOf(attempts)} recent attempts failed.` });
  }
  if (cause === 'worse' && pair?.stretch.promotedAt) {
    clues.push({
      text: say`${named(pair.older.buildId)} gets no new workflows now, so a dependency that has failed since would look the same.`,
    });
  }
  return clues;
}

function stepsOf(scene: Scene, version: Version, { kind, cause, signal }: Trouble): Advice[] {
  const [run] = commonest(signal.examples);
  // Its last comparison, which may have closed.
  const { comparison } = version.memory;
  const isBlamed = comparison?.worseAt.includes(kind) && version.phase !== 'draining';
  const good = scene.versions.find(({ buildId }) => buildId === comparison?.against);
  // Describe shows a pending activity's failure. The equals sign keeps an ID that begins with a dash a value.
  const words = run && ['workflow', 'describe', `--workflow-id=${run.workflowId}`, '--run-id', run.runId];
  return [
    ...(isBlamed ? stopBuild(scene, version, good) : []),
    ...(cause === 'together' ? [{ text: 'Check what the error names, such as a database or another service' }] : []),
    ...(words ? temporalStep(scene, 'Describe one of the failing runs', ...words) : []),
    workerLogs(scene, version),
  ];
}

function check(kind: FailureKind): Rule['check'] {
  return (scene) =>
    scene.work.troubles.flatMap((trouble): Hit[] => {
      const version = scene.versions.find(({ buildId }) => buildId === trouble.buildId);
      const figures = scene.work.figures.find(({ buildId }) => buildId === trouble.buildId);
      if (!version || !figures || trouble.kind !== kind) return [];
      return [
        {
          version,
          severity: trouble.severity,
          needs: [trouble.signal.unit === 'attempts' ? 'attempts' : kind === 'workflows' ? 'closedRuns' : 'openRuns'],
          summary: summaryOf(scene, version, trouble),
          impact: impactOf(scene, version, trouble),
          ...(trouble.signal.unit === 'runs' && { runsFailing: Math.round(trouble.signal.failed) }),
          failure: failureOf(scene, trouble, listQuery(scene, version, kind, figures.sinceAt)),
          evidence: evidenceOf(scene, trouble),
          nextSteps: stepsOf(scene, version, trouble),
          sharedCause: trouble.cause === 'together' ? temporalName(scene.ref) : undefined,
        },
      ];
    });
}

const shared = {
  group: 'Work',
  severity: 'critical',
  severityNote:
    'critical when a current or ramping build newly fails at least half of that work; warning when it is worse by less, when both builds fail together, or when it drains; info when most of the work has always failed',
  needs: [],
} satisfies Partial<Rule>;

export const workRules: Rule[] = [
  {
    ...shared,
    id: 'WorkflowTasksFailing',
    title: 'Workflows stuck',
    aliases: ['NonDeterminism', 'WorkflowPanic'],
    severityNote:
      'critical when a current or ramping build newly leaves at least half of its workflows stuck; else warning',
    firesWhen: 'The workflow task of five or more running workflows keeps failing on a serving build.',
    meaning:
      'The workflow code panics, lacks the workflow type, or no longer matches the history of a run that has upgraded. Temporal retries the task for ever, so the runs hang and do not fail.',
    mend: 'Take the traffic from the build, or ship a mended one. Runs that are not pinned to it then go on by themselves.',
    check: check('workflowTasks'),
  },
  {
    ...shared,
    id: 'WorkflowsFailing',
    title: 'Workflows failing',
    firesWhen:
      'Five or more workflows of a serving build have closed as Failed or TimedOut, and that is a larger share than on the build that it replaces, or most of its work.',
    meaning:
      'The workers poll and take their tasks, but the work does not get done. Failed workflows do not run again by themselves.',
    mend: 'If only the new build fails, take its traffic away. If both do, look for a dependency that is down.',
    check: check('workflows'),
  },
  {
    ...shared,
    id: 'ActivitiesFailing',
    title: 'Activities failing',
    firesWhen:
      'Five or more running workflows keep retrying an activity on a serving build, and that is a larger share than on the build that it replaces, or most of its work.',
    meaning:
      'The workflows wait until the activity succeeds or runs out of retries. Failures that the code marks as benign do not count.',
    mend: 'If only the new build fails, take its traffic away. If both do, look for a dependency that is down.',
    check: check('activities'),
  },
];
