import { sentence } from '../format/text';
import { iso, isoOrNull } from '../format/time';
import type { Scene, Version } from '../scene/scene';
import type { Work } from '../views';
import type { Figures, Signal } from '../work/figures';
import { MOST_COUNTED } from '../work/stretch';

function rounded(signal: Signal | null): number | null {
  return signal && Math.round(signal.failed);
}

function workflowsOf({ tally, total, kinds }: Figures): Work['workflows'] {
  const [stuck, retrying] = [kinds.workflowTasks.runs, kinds.activities.runs];
  return (
    tally && {
      total,
      completed: tally.completed,
      failed: tally.failed,
      stuck: rounded(stuck),
      retrying: rounded(retrying),
      estimated: [stuck, retrying].some((signal) => signal && signal.failed > 0 && signal.weight > 1),
    }
  );
}

export function workView({ work, temporal }: Scene, { buildId }: Version): Work | null {
  const figures = work.figures.find((each) => each.buildId === buildId);
  if (!figures) return null;
  const { tally, counters } = figures;
  const reading = temporal?.work?.reading;
  const isLeftOut = work.figures.filter((each) => each.tally).length >= MOST_COUNTED;
  if (!tally && !work.problem && !isLeftOut) return null;
  const unmeasured = [
    !tally && `Its workflows cannot be counted: ${work.problem ?? 'only those of the newest serving versions are.'}`,
    tally && reading?.runningProblem && `Its running workflows cannot be examined: ${sentence(reading.runningProblem)}`,
    !counters &&
      'Its attempts are not counted: no heartbeat has come in this time. A worker sends one a minute, if its SDK and the server have heartbeats.',
  ];
  return {
    since: iso(figures.sinceAt),
    readAt: isoOrNull(tally?.readAt),
    workflows: workflowsOf(figures),
    workflowTasks: counters?.workflowTasks ?? null,
    activities: counters?.activities ?? null,
    unmeasured: unmeasured.filter((text) => typeof text === 'string'),
  };
}
