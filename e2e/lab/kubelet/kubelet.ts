import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { shortLived } from '../host/programs';
import type { Sandbox } from '../host/sandbox';
import { condition, mergeConditions } from '../servers/conditions';
import type { Kubernetes } from '../servers/kubernetes';
import type { WorkerBuild } from '../worker/build';
import { type Node, RunningPod } from './pod';
import { forwardPort } from './port-forward';
import { type Faults, nodeName, type Pod } from './types';

export interface KubeletOptions {
  /** The first crash-loop back-off, which then doubles. */
  backoffMs: number;
  heartbeatMs: number;
}

/** A version is its namespace and the two labels that the controller puts on its pods. */
export function versionKey(namespace?: string, name?: string, buildId?: string): string {
  return `${namespace}/${name}/${buildId}`;
}

function keyOf({ metadata: { namespace, labels } }: Pod): string {
  return versionKey(namespace, labels?.['temporal.io/deployment-name'], labels?.['temporal.io/build-id']);
}

/** Plays scheduler and kubelet for every pod in the cluster. */
export class Kubelet {
  private readonly pods = new Map<string, RunningPod>();
  private readonly faults = new Map<string, Faults>();
  private readonly stopping = new AbortController();
  private readonly node: Node;
  private readonly server: ReturnType<typeof createServer>;

  constructor(sandbox: Sandbox, { kube, tls }: Kubernetes, worker: WorkerBuild, options: KubeletOptions) {
    this.server = createServer(tls, (request, response) => this.serveLogs(request, response));
    this.server.on('upgrade', (request, socket, head) => this.servePortForward(request, socket, head));
    this.node = {
      kube,
      backoffMs: options.backoffMs,
      stopped: this.stopping.signal,
      faultsOf: (pod) => this.faultsOf(keyOf(pod)),
      launch: (pod, env) =>
        sandbox.spawn(process.execPath, [...shortLived, worker.script], {
          LAB_HEARTBEAT_MS: String(options.heartbeatMs),
          ...env,
          HOSTNAME: pod.metadata.name,
          LAB_WORKFLOW_BUNDLE: worker.workflowBundle,
        }),
    };
  }

  async start(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const node = await this.node.kube.apply({ apiVersion: 'v1', kind: 'Node', metadata: { name: nodeName } });
    await this.node.kube.setStatus(node, {
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: (this.server.address() as AddressInfo).port } },
      conditions: mergeConditions([], [condition('Ready', true, 'KubeletReady')]),
    });
    void this.follow();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.server.close();
    this.server.closeAllConnections();
    for (const pod of this.pods.values()) pod.disconnect();
    await Promise.all([...this.pods.values()].flatMap((pod) => pod.containers.map((container) => container.stop(0))));
  }

  podsOf(version: string): RunningPod[] {
    return [...this.pods.values()].filter(({ pod }) => keyOf(pod) === version);
  }

  faultsOf(version: string): Faults {
    return this.faults.get(version) ?? {};
  }

  setFaults(version: string, faults: Faults): void {
    this.faults.set(version, { ...this.faultsOf(version), ...faults });
    for (const container of this.podsOf(version).flatMap((pod) => pod.containers)) container.applyFaults();
  }

  private async follow(): Promise<void> {
    const { kube, stopped } = this.node;
    while (!stopped.aborted) {
      try {
        const list = await kube.request<{ items: Pod[]; metadata: { resourceVersion: string } }>('GET', '/api/v1/pods');
        const listed = new Set(list.items.map((pod) => pod.metadata.uid));
        for (const uid of this.pods.keys()) if (!listed.has(uid)) this.forget(uid);
        for (const pod of list.items) this.see({ ...pod, apiVersion: 'v1', kind: 'Pod' });
        for await (const { type, object } of kube.watch<Pod>('/api/v1/pods', list.metadata.resourceVersion)) {
          if (type === 'DELETED') this.forget(object.metadata.uid);
          else if (type !== 'ERROR') this.see(object);
        }
      } catch {
        // A test has taken the API server away. Containers keep running, as on a real node.
      }
      await sleep(300);
    }
  }

  private see(pod: Pod): void {
    if (this.node.stopped.aborted) return;
    const known = this.pods.get(pod.metadata.uid);
    const running = known ?? new RunningPod(pod, this.node);
    this.pods.set(pod.metadata.uid, running);
    running.keepConditions(pod);
    if (pod.metadata.deletionTimestamp) void running.terminate();
    else if (!known) void running.start().catch((error) => this.node.stopped.aborted || console.error(error));
  }

  private forget(uid: string): void {
    void this.pods.get(uid)?.terminate();
    this.pods.delete(uid);
  }

  private servePortForward(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const [, route, namespace, name] = new URL(request.url ?? '', 'https://127.0.0.1').pathname.split('/');
    const running = [...this.pods.values()].find(
      ({ pod, terminating }) => !terminating && pod.metadata.namespace === namespace && pod.metadata.name === name,
    );
    socket.on('error', () => socket.destroy());
    if (route !== 'portForward' || !running) {
      socket.end('HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n');
      return;
    }
    running.connections.add(socket);
    socket.on('close', () => running.connections.delete(socket));
    forwardPort(running.pod, request, socket, head);
  }

  private serveLogs(request: IncomingMessage, response: ServerResponse): void {
    const url = new URL(request.url ?? '', 'https://127.0.0.1');
    const [, route, namespace, name, container] = url.pathname.split('/');
    const logs = [...this.pods.values()]
      .find(
        ({ pod }) => route === 'containerLogs' && pod.metadata.namespace === namespace && pod.metadata.name === name,
      )
      ?.containers.find(({ spec }) => spec.name === container)
      ?.logs(url.searchParams.get('previous') === 'true');
    if (logs === undefined) {
      response
        .writeHead(400, { 'content-type': 'text/plain' })
        .end(`container "${container}" in pod "${name}" has no such run`);
      return;
    }
    const limit = (name: string): number => Number(url.searchParams.get(name) ?? Number.POSITIVE_INFINITY);
    const lines = logs.split(/(?<=\n)/);
    const tail = Buffer.from(lines.slice(Math.max(0, lines.length - limit('tailLines'))).join(''));
    response.writeHead(200, { 'content-type': 'text/plain' }).end(tail.subarray(0, limit('limitBytes')));
  }
}
