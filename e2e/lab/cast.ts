// What the scripted story and the real programs' story share.
import { setTimeout as delay } from 'node:timers/promises';
import { progressive } from './controller/manifests';
import type { AppOptions, Gate } from './controller/types';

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

export const cast = {
  orders: {
    namespace: 'order',
    name: 'order-fulfillment',
    queues: ['order-fulfillment', 'refunds'],
    rollout: progressive([10, '30s'], [50, '30s']),
    sunset: { scaledownDelay: '20s', deleteDelay: '10s' },
    keda: true,
  },
  checkout: {
    namespace: 'checkout',
    name: 'checkout-abandon',
    replicas: 2,
    rollout: progressive([10, '30s'], [50, '30s']),
  },
  invoicer: { namespace: 'billing', name: 'invoicer', queues: ['invoices', 'invoices-pdf'], gate },
  nightly: { namespace: 'reports', name: 'nightly', queues: ['reports'], keda: { minReplicaCount: 0 } },
  indexer: { namespace: 'search', name: 'indexer', queues: ['index'] },
  notifier: {
    namespace: 'messaging',
    name: 'notifier',
    queues: ['email', 'push'],
    rollout: progressive([10, '30s'], 50),
    gate,
    keda: true,
  },
  charges: { namespace: 'payments', name: 'charges', rollout: progressive([10, '30s'], [50, '10m0s']) },
} satisfies Record<string, AppOptions>;
