import { expect, test } from 'vitest';
import { MINUTE } from '@/lib/format/time';
import { drill } from '@/lib/testing/stories';
import { settled } from '@/lib/testing/world';
import { rejoining } from '@/lib/views/lean-stream';
import { leanly } from './lean-stream';
import { Backlog } from './stream-backlog';

const asSent = (value) => JSON.parse(JSON.stringify(value));

/** Up to the pruning of `v1`, an outage of `v2`, and the return of `v1`. */
function story() {
  const world = settled();
  const old = Array.from({ length: 60 }, (_, index) => ({ kind: 'gate-passed', summary: `old ${index}` }));
  const steps = [
    ...drill(world, 'status first'),
    () => world.build('v2').crashLoop(),
    () => world.run(MINUTE),
    () => world.build('v2').start(),
    () => world.deploy('v1').start(),
  ];
  return steps.flatMap((step) => {
    step();
    world.run();
    return asSent([
      { type: 'deployment', data: world.view },
      { type: 'timeline', data: { events: [...old, ...world.timeline()] } },
    ]);
  });
}

test('a lean stream sends the past only when it changes, and its reader has what the whole one says', () => {
  const [events, sent, heard] = [story(), [], []];
  events.forEach(leanly((event) => sent.push(asSent(event))));
  sent.forEach(rejoining((event) => heard.push(event)));
  expect(heard).toEqual(events);
  const of = (wanted) => sent.filter(({ type }) => type === wanted).map(({ data }) => data);
  expect(of('pruned-versions').map(({ versions }) => versions.map(({ buildId }) => buildId))).toEqual([[], ['v1'], []]);
  expect(of('earlier-events').map(({ events }) => events.length)).toEqual([25, 50]);
  expect(of('deployment').flatMap(({ versions }) => versions.map(({ phase }) => phase))).not.toContain('pruned');
});

test('a reader who has fallen behind still ends with the whole of the latest state', () => {
  const [events, backlog, heard] = [story().slice(0, -2), new Backlog(), []];
  events.forEach(leanly((event) => backlog.add(event)));
  const hear = rejoining((event) => heard.push(event));
  for (let event = backlog.take(); event; event = backlog.take()) hear(event);
  expect(heard).toEqual(events.slice(-2));
});

test('its reader keeps the versions of a whole stream, which an earlier release sends', () => {
  const [events, heard] = [story(), []];
  events.forEach(rejoining((event) => heard.push(event)));
  expect(heard).toEqual(events);
});
