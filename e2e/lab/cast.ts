// What the scripted story and the real programs' story share.
import { setTimeout as delay } from 'node:timers/promises';
import { progressive } from './controller/manifests';
import type { AppOptions, Gate } from './controller/types';
import type { LastWords } from './kubelet/types';

export interface Story {
  /** Ends the rollouts that the story leaves under way. */
  epilogue(): Promise<void>;
}

export function pause(seconds: number): Promise<void> {
  return delay(seconds * 1000);
}

const gate: Gate = { workflowType: 'smokeTest' };
/** The same gate, with an input that makes it fail. */
export const ledgerGate: Gate = { ...gate, input: { message: 'ledger schema 41 expected, found 40' } };

export const fullHeap: LastWords = {
  log: `INFO  Loading abandoned carts { batch: 1, carts: 20000 }
INFO  Loading abandoned carts { batch: 2, carts: 20000 }
WARN  Close to the heap limit: 243 of 256 MiB in use
`,
};

export const wrongPassword: LastWords = {
  log: `INFO  Connecting to postgres://db.example.com:5432/loyalty
error: password authentication failed for user "rewards"
    at Parser.parseErrorMessage (/app/node_modules/pg-protocol/dist/parser.js:283:98)
    at Parser.handlePacket (/app/node_modules/pg-protocol/dist/parser.js:122:29)
    at Socket.emit (node:events:524:28)
INFO  Shutting down
`,
};

export const cast = {
  orders: {
    namespace: 'order',
    name: 'order-fulfillment',
    owner: 'shop',
    queues: ['order-fulfillment', 'refunds'],
    rollout: progressive([10, '30s'], [50, '30s']),
    sunset: { scaledownDelay: '20s', deleteDelay: '10s' },
    keda: true,
  },
  checkout: {
    namespace: 'checkout',
    name: 'checkout-abandon',
    owner: 'shop',
    replicas: 2,
    rollout: progressive([10, '30s'], [50, '30s']),
  },
  invoicer: { namespace: 'billing', name: 'invoicer', owner: 'finance', queues: ['invoices', 'invoices-pdf'], gate },
  nightly: { namespace: 'reports', name: 'nightly', owner: 'data', queues: ['reports'], keda: { minReplicaCount: 0 } },
  indexer: { namespace: 'search', name: 'indexer', owner: 'data', queues: ['index'] },
  notifier: {
    namespace: 'messaging',
    name: 'notifier',
    owner: 'growth',
    queues: ['email', 'push'],
    rollout: progressive([10, '30s'], 50),
    gate,
    keda: true,
  },
  charges: {
    namespace: 'payments',
    name: 'charges',
    owner: 'finance',
    rollout: progressive([10, '30s'], [50, '10m0s']),
  },
  rewards: { namespace: 'loyalty', name: 'rewards', owner: 'growth' },
} satisfies Record<string, AppOptions>;
