import { expect, test } from 'vitest';
import { withYoungCap } from './engine';

const plain = { execPath: '/bin/node', execArgv: ['--inspect'], argv: ['node', '/rollcall.js', '--demo'], env: {} };

test('the capped command keeps every flag, and is not capped again', () => {
  const command = withYoungCap(plain);
  expect(command).toEqual(['/bin/node', '--inspect', '--max-semi-space-size=16', '/rollcall.js', '--demo']);
  expect(withYoungCap({ ...plain, execArgv: command.slice(1, 3) })).toBeNull();
});

test.each([
  ["a cap of the user's own", { env: { NODE_OPTIONS: '--no-warnings --max_semi_space_size=64' } }],
  ['an inherited file in a flag', { argv: [...plain.argv, '--kubeconfig=/proc/self/fd/11'] }],
  ['an inherited file in a variable', { env: { KUBECONFIG: '/dev/fd/3' } }],
  ['a channel to its parent', { send: () => true }],
])('with %s, it does not start again', (_, more) => {
  expect(withYoungCap({ ...plain, ...more })).toBeNull();
});
