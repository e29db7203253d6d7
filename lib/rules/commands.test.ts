import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { assess } from '../assess';
import { command } from '../format/shell';
import { bothTypes } from '../testing/objects';
import { settled, World } from '../testing/world';

const awkward = [
  `it's "x"`,
  '$(echo no) `echo no` $HOME',
  'a b\tc',
  'a&b#c?d=e;f|g',
  '*~{a,b}\\',
  'constructor',
  '__proto__',
];

/** The words that a real shell makes of a command line. */
const parse = (line) =>
  execFileSync('sh', ['-c', `printf '%s\\0' ${line}`], { encoding: 'utf8' })
    .split('\0')
    .slice(0, -1);

test('a shell reads back every word as it was', () => {
  const words = [...awkward, '', 'two\nlines', '=a', '--type=merge', 'a\u001b[2J\u009b\r1'];
  expect(command(...words)).not.toMatch(/[^\P{Cc}\t\n]/u);
  expect(parse(command(...words))).toEqual(words);
  expect(command('kubectl', '-n', 'shop', '--tail=100')).toBe('kubectl -n shop --tail=100');
});

test.each(awkward)('a build and queue named %s stay text in commands and links', (name) => {
  const links = [{ label: 'Logs', url: 'https://logs.example/?build={build}&queue={queue}&pod={pod}' }];
  const world = settled({}, new World({ links, runbooks: { NoActivePollers: 'https://wiki.example/{rule}' } }));
  const build = world.deploy(name, { queues: bothTypes(name) }).start();
  world.run();
  build.crashLoop();
  const finding = world.run().finding('NoActivePollers');
  const [logs, pollers, page] = finding.nextSteps;
  expect(finding).toMatchObject({ buildId: name, taskQueue: name });
  expect(parse(logs.command)).toContain(`deployment/${build.workload.name}`);
  expect(parse(pollers.command)).toContain(name);
  expect(new URL(page.url).pathname.split('/').map(decodeURIComponent)).toEqual([
    '',
    'namespaces',
    'default',
    'task-queues',
    name,
  ]);
  expect(finding.links[0]).toEqual({ label: 'Runbook', url: 'https://wiki.example/NoActivePollers' });
  expect([...new URL(finding.links[1].url).searchParams.values()]).toEqual([name, name, build.pod.name]);
});

test('a worker that has never run has no log to read', () => {
  const world = settled();
  const build = world.deploy('v2').wait('ErrImagePull', 'manifest unknown');
  const firstCommand = () => world.run().finding('VersionNotRegistered').nextSteps[0].command;
  expect(firstCommand()).toMatch(/ describe pods -l \S+=v2$/);
  build.crashLoop();
  expect(firstCommand()).toContain(' logs deployment/orders-v2 ');
});

const service = { namespace: 'temporal', name: 'frontend', port: 7233 };

test.each([
  ['frontend.temporal.svc.cluster.local:7233', undefined, true],
  ['frontend.temporal:7233', service, true],
  ['frontend:7233', service, true],
  ['example.com:7233', undefined, false],
])('a temporal command for %s works from outside the cluster', (address, tunnelTo, isForwarded) => {
  const world = settled();
  world.judge = (observation, ...rest) =>
    assess({ ...observation, temporal: { ...observation.temporal, address, tunnelTo } }, ...rest);
  world.build('v1').crashLoop();
  const [, { text, command }] = world.run().finding('NoActivePollers').nextSteps;
  expect(command).toContain(`--address ${isForwarded ? '127.0.0.1:17233' : address} `);
  expect(text.includes('-n temporal port-forward service/frontend 17233:7233')).toBe(isForwarded);
});
