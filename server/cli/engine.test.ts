import { expect, test } from 'vitest';
import { withYoungCap } from './engine';

const plain = { execPath: '/bin/node', execArgv: ['--inspect'], argv: ['node', '/rollcall.js', '--demo'], env: {} };

test('the capped command keeps every flag, and is not capped again', () => {
  const command = withYoungCap(plain);
  expect(command).toEqual(['/bin/node', '--inspect', '--max-semi-space-size=16', '/rollcall.js', '--demo']);
  expect(withYoungCap({ ...plain, execArgv: command.slice(1, 3) })).toBeNull();
});

test("a cap of the user's own stands", () => {
  expect(withYoungCap({ ...plain, env: { NODE_OPTIONS: '--no-warnings --max_semi_space_size=64' } })).toBeNull();
});
