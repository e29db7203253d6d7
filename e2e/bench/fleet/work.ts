import type { WorkflowService } from '@temporalio/client';
import proto, { type temporal } from '@temporalio/proto';

export type Bug = 'panic' | 'fail' | 'activity';
type WorkflowTask = temporal.api.workflowservice.v1.IPollWorkflowTaskQueueResponse;
type ActivityTask = temporal.api.workflowservice.v1.IPollActivityTaskQueueResponse;

/** What a poller says of itself in every call. */
export interface Caller {
  namespace: string;
  identity: string;
  taskQueue: { name: string };
  deploymentOptions: temporal.api.deployment.v1.IWorkerDeploymentOptions;
}

const PINNED = 1;
const commandTypes = { scheduleActivity: 1, complete: 4, fail: 5 } as const;

/** Answers tasks as an SDK would for a workflow of one step, with a bug or none. */
export class Work {
  static readonly message = 'column total_cents does not exist';
  /** A workflow of this type stays open. */
  static readonly lasting = 'subscription';
  answered = 0;
  tenthFailureAt: number | null = null;
  private failedRuns = 0;
  private readonly failure = { message: Work.message, applicationFailureInfo: { type: 'SchemaError' } };

  constructor(private readonly bug: Bug | null) {}

  async workflowTask(
    service: WorkflowService,
    caller: Caller,
    { taskToken, attempt, workflowType }: WorkflowTask,
  ): Promise<void> {
    const { bug, failure } = this;
    // An SDK reports only the first failure of a task, and lets the others time out.
    if (!taskToken?.length || (bug && (attempt ?? 0) > 1)) return;
    this.answered++;
    if (bug && ++this.failedRuns === 10) this.tenthFailureAt = Date.now();
    if (bug === 'panic') {
      await service.respondWorkflowTaskFailed({ ...caller, taskToken, failure });
      return;
    }
    const activity = {
      activityId: '1',
      activityType: { name: 'chargeCard' },
      taskQueue: caller.taskQueue,
      startToCloseTimeout: proto.google.protobuf.Duration.fromObject({ seconds: 60 }),
    };
    const command = {
      activity: { commandType: commandTypes.scheduleActivity, scheduleActivityTaskCommandAttributes: activity },
      fail: { commandType: commandTypes.fail, failWorkflowExecutionCommandAttributes: { failure } },
      none: { commandType: commandTypes.complete, completeWorkflowExecutionCommandAttributes: {} },
    }[bug ?? 'none'];
    await service.respondWorkflowTaskCompleted({
      ...caller,
      taskToken,
      versioningBehavior: PINNED,
      commands: workflowType?.name === Work.lasting ? [] : [command],
    });
  }

  async activityTask(service: WorkflowService, caller: Caller, { taskToken }: ActivityTask): Promise<void> {
    if (taskToken?.length) await service.respondActivityTaskFailed({ ...caller, taskToken, failure: this.failure });
  }
}
