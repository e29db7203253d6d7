import type { OpenRun, QueueType, WaitingTask } from '@/lib/observation';
import type { Description } from './run-reads';
import type { ListedRun } from './visibility-reads';
import { toInstant } from './wire';

const SCHEDULED = 1;

export function toOpenRun({ execution, taskQueue }: ListedRun): OpenRun {
  return { workflowId: execution?.workflowId ?? '', runId: execution?.runId ?? '', taskQueue: taskQueue ?? '' };
}

export function isOpen(description: Description | null): description is Description {
  return Boolean(description?.workflowExecutionInfo && !description.workflowExecutionInfo.closeTime);
}

/** The run's tasks that no worker has taken. An activity that waits out its retry delay is in no queue yet. */
export function waitingTasksOf(run: OpenRun, { pendingWorkflowTask, pendingActivities }: Description): WaitingTask[] {
  const activities = (pendingActivities ?? []).filter((each) => !each.nextAttemptScheduleTime);
  const tasks = [
    { type: 'workflow' as QueueType, name: run.taskQueue, task: pendingWorkflowTask },
    ...activities.map((task) => ({
      type: 'activity' as QueueType,
      name: task.activityOptions?.taskQueue?.name || run.taskQueue,
      task,
    })),
  ];
  return tasks.flatMap(({ task, ...queue }) =>
    task?.state === SCHEDULED ? [{ run, queue, sinceAt: toInstant(task.scheduledTime) }] : [],
  );
}
