import { Server, ServerCredentials, type ServerUnaryCall, type sendUnaryData, status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import { onTestFinished } from 'vitest';

type Message = Record<string, unknown>;
/** Throw `{code, details}` for a gRPC error. */
export type Handler = (request: Message) => Message | Promise<Message>;

interface Codec {
  decode(bytes: Buffer): Message;
  encode(message: Message): { finish(): Uint8Array };
}

const methods = [
  'DescribeWorkerDeployment',
  'DescribeWorkerDeploymentVersion',
  'ListWorkerDeployments',
  'DescribeTaskQueue',
  'ListTaskQueuePartitions',
  'ListWorkers',
  'DescribeWorker',
  'CountWorkflowExecutions',
  'ListWorkflowExecutions',
  'DescribeWorkflowExecution',
  'GetWorkflowExecutionHistoryReverse',
] as const;
type Method = (typeof methods)[number];

/** Temporal's read calls over real gRPC on loopback. A call with no handler gets an empty answer. */
export class FakeTemporal {
  address = '';
  readonly handlers: Partial<Record<Method, Handler>> = {};
  readonly calls: { method: Method; request: Message; headers: Message; deadline: number }[] = [];

  async start(credentials = ServerCredentials.createInsecure()): Promise<this> {
    const server = new Server();
    for (const method of methods) {
      const codecs = proto.temporal.api.workflowservice.v1 as unknown as Record<
        `${Method}${'Request' | 'Response'}`,
        Codec
      >;
      server.register(
        `/temporal.api.workflowservice.v1.WorkflowService/${method}`,
        (call: ServerUnaryCall<Message, Message>, respond: sendUnaryData<Message>) => {
          this.calls.push({
            method,
            request: call.request,
            headers: call.metadata.getMap(),
            deadline: Number(call.getDeadline()),
          });
          Promise.resolve()
            .then(() => this.handlers[method]?.(call.request) ?? {})
            .then(
              (answer) => respond(null, answer),
              (error) => respond({ code: status.UNKNOWN, ...error }),
            );
        },
        (answer: Message) => Buffer.from(codecs[`${method}Response`].encode(answer).finish()),
        (bytes) => codecs[`${method}Request`].decode(bytes),
        'unary',
      );
    }
    const port = await new Promise((resolve, reject) =>
      server.bindAsync('127.0.0.1:0', credentials, (error, bound) => (error ? reject(error) : resolve(bound))),
    );
    this.address = `127.0.0.1:${port}`;
    onTestFinished(() => server.forceShutdown());
    return this;
  }

  count(method: Method): number {
    return this.calls.filter((call) => call.method === method).length;
  }
}
