import { condition } from '../testing/objects';
import { testRules } from '../testing/rule-table';
import { World } from '../testing/world';

const legacy = (world, version, hasTwin = false) => {
  world.resource.legacy = { hasTwin };
  world.controllers[0].version = version;
  return world;
};
const stub = (world, reason) => {
  world.statusFrozen = true;
  world.resource.conditions = [condition('Ready', false, reason)];
};
const unseen = (world) =>
  Object.assign(world, { controllers: [], coverage: { ...world.coverage, controllers: 'failed' } });
const fresh = (when, says) => ({ from: () => new World(), when, is: { severity: 'warning' }, says });

testRules('Platform', {
  LegacyKindUnmanaged: {
    fires: {
      'under controller 1.7': {
        when: (world) => legacy(world, '1.7.0'),
        notBeforeMs: 50_000,
        is: { severity: 'warning' },
        says: ['Controller 1.7.0', 'Edits to it do nothing', 'get temporalworkerdeployments.temporal.io/orders'],
      },
      'by its condition, with the controller out of sight': {
        when: (world) => stub(unseen(legacy(world, '')), 'Deprecated'),
        is: { severity: 'warning' },
        says: ['Deprecated'],
      },
    },
    quiet: {
      'under controller 1.6': { when: (world) => legacy(world, '1.6.0') },
      'with the controller out of sight': { when: (world) => unseen(legacy(world, '')) },
      'while the upgrade to 1.7 is stuck for lack of its CRDs': {
        when: (world) => Object.assign(legacy(world, '1.7.0').coverage, { workerDeployments: 'absent' }),
      },
      'with a twin': { when: (world) => legacy(world, '1.7.0', true) },
      'where a twin could not be seen': {
        when: (world) => Object.assign(legacy(world, '1.7.0').coverage, { workerDeployments: 'failed' }),
      },
      'beside a newer controller of other namespaces': {
        when: (world) => Object.assign(legacy(world, '1.12.0').controllers[0], { watchNamespaces: ['bank'] }),
      },
    },
    mend: ({ resource }) => Object.assign(resource, { legacy: undefined, uid: 'twin' }),
  },
  NotReconciled: {
    fires: {
      'outside the watch list': fresh(
        (world) => Object.assign(world.controllers[0], { watchNamespaces: ['bank'] }),
        ['no status: the controller does not watch shop', 'WATCH_NAMESPACES'],
      ),
      'inside it': fresh((world) => Object.assign(world.controllers[0], { watchNamespaces: [] }), ['does watch shop']),
      'with no controller': fresh((world) => world.controllers.pop(), ['no controller was found']),
      'with the controller out of sight': fresh(unseen, ['cannot see the controller']),
      'under controller 1.6': fresh(
        (world) => Object.assign(world.controllers[0], { version: '1.6.0' }),
        ['before 1.7'],
      ),
      'a twin after the upgrade': {
        when: (world) => legacy(world, '1.7.0', true),
        is: { severity: 'warning' },
        says: ['twin has no status'],
        mend: ({ resource }) => Object.assign(resource, { legacy: undefined, uid: 'twin' }),
      },
    },
    quiet: {
      'a twin before the upgrade': { when: (world) => legacy(world, '1.6.0', true) },
      'a first pass that failed': { from: () => new World(), when: (world) => stub(world, 'ConnectionNotFound') },
    },
    mend: (world) => world.deploy('v1').start(),
  },
});
