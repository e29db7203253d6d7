import { expect, test } from 'vitest';
import { manifest } from '../testing/manifests';
import { scaledObjectParser } from './autoscalers';

function parse(metadata, spec = {}) {
  const triggers = [{ type: 'temporal', metadata }];
  return scaledObjectParser.value.parse(manifest('ScaledObject', 's', { spec: { triggers, ...spec } }));
}

test.each([
  [{}, 'default'],
  [{ namespace: '' }, 'default'],
  [{ namespace: 'shop', namespaceFromEnv: 'NAMESPACE' }, 'shop'],
  [{ namespaceFromEnv: 'NAMESPACE' }, undefined],
])('a trigger with %j reads the Temporal namespace %s', (metadata, namespace) => {
  expect(parse(metadata).triggers[0].namespace).toBe(namespace);
});

test.each([
  ['10', {}, 10],
  ['ten', {}, undefined],
  ['10', { advanced: { scalingModifiers: { formula: 'a + b' } } }, undefined],
])('an activation threshold of %s, with %j, is %s', (activationTargetQueueSize, spec, activation) => {
  expect(parse({ activationTargetQueueSize }, spec).triggers[0].activation).toBe(activation);
});

test('a ScaledObject has its cooldown, and tells of triggers of other types', () => {
  expect([parse({}).cooldownMs, parse({}).otherTriggers]).toEqual([300_000, undefined]);
  const cron = parse({}, { cooldownPeriod: 60, triggers: [{ type: 'cron' }] });
  expect(cron).toMatchObject({ cooldownMs: 60_000, otherTriggers: true, triggers: [] });
});

test('a ScaledObject that idles at zero keeps its minimum for when it is active', () => {
  expect(parse({}, { idleReplicaCount: 0, minReplicaCount: 5 })).toMatchObject({ min: 0, activeMin: 5 });
});
