import { expect, test } from 'vitest';
import { iso, SECOND } from '@/lib/format/time';
import { settled } from '@/lib/testing/world';
import { Journal } from './journal';

test('a version that comes as the same object is still sampled when that is due, or sight is lost', async () => {
  const { last } = settled();
  const written = [];
  const journal = new Journal(async (writes) => void written.push(...writes), 15 * SECOND);
  async function note(seconds, version, blind = null) {
    const assessedAt = iso(Date.parse(last.view.assessedAt) + seconds * SECOND);
    journal.noteAssessment({ ...last, events: [], view: { ...last.view, assessedAt, blind, versions: [version] } });
    await journal.commit();
    return written
      .splice(0)
      .filter(({ build }) => build)
      .map(({ table, measures }) => (measures ? [measures.trafficPercentage, measures.queues[0].backlogCount] : table));
  }
  const [idle] = last.view.versions;
  const taskQueues = idle.taskQueues.map((queue) => ({ ...queue, backlog: { count: 7, ageSeconds: 1 } }));
  const busy = { ...idle, taskQueues };
  expect(await note(0, idle)).toEqual(['moments', [100, 0]]);
  expect(await note(15, busy)).toEqual([]);
  expect(await note(60, busy)).toEqual([[100, 7]]);
  expect(await note(120, busy)).toEqual([]);
  expect(await note(121, busy, 'Temporal is away')).toEqual([[null, 7]]);
});

test('a start does not write again the pruned versions that it found stored', async () => {
  const { last } = settled();
  const [current] = last.view.versions;
  const view = { ...last.view, versions: [current, { ...current, buildId: 'v0', phase: 'pruned' }] };
  const written = [];
  const journal = new Journal(async (writes) => void written.push(...writes), 15 * SECOND);
  journal.assumePrunedWritten(view);
  journal.noteAssessment({ ...last, events: [], view });
  await journal.commit();
  expect(written.filter(({ build }) => build).map(({ build }) => build)).toEqual(['v1', 'v1']);
});

test('views that cannot be held while the database is away leave an unknown gap, not the last green one', async () => {
  const world = settled();
  const written = [];
  const journal = new Journal(async (writes) => void writes.forEach((write) => void written.push(write)), 15 * SECOND);
  journal.noteAssessment(world.last);
  journal.noteEvents(
    'other',
    Array.from({ length: 21_000 }, (_, key) => ({ key, event: {} })),
    0,
  );
  journal.noteAssessment(world.run(SECOND).last);
  world.build('v1').crashLoop();
  journal.noteAssessment(world.run(30 * SECOND).last);
  await journal.commit();
  journal.noteAssessment(world.run(SECOND).last);
  await journal.commit();
  const healths = (build) =>
    written.filter((row) => row.table === 'moments' && row.build === build).map(({ body }) => body.health);
  expect([healths(''), healths('v1')]).toEqual(Array(2).fill(['healthy', 'unknown', 'critical']));
});

test('the share that fails is sampled at each change in a comparison, and at rest only when it leaps', async () => {
  const { last } = settled();
  const written = [];
  const journal = new Journal(async (writes) => void written.push(...writes), 15 * SECOND);
  let at = Date.parse(last.view.assessedAt);
  async function sampled(failures, comparison = null) {
    for (const failed of failures) {
      at += comparison ? 5 * SECOND : 60 * SECOND;
      const workflows = failed === null ? null : { total: 100, completed: 50, failed, stuck: 0, retrying: 0 };
      const versions = [{ ...last.view.versions[0], work: { workflows, unmeasured: [] } }];
      journal.noteAssessment({ ...last, view: { ...last.view, assessedAt: iso(at), versions, comparison } });
    }
    await journal.commit();
    return written.splice(0).flatMap(({ measures }) => (measures ? [measures.failingPercentage] : []));
  }
  expect(await sampled([2, 3, 1, 4, 0, 6, 40, 41, null, 2])).toEqual([2, 40, null, 2]);
  expect(await sampled([3, 3, 4], { verdict: 'alike' })).toEqual([3, 4]);
});

test('a version that is pruned while views are dropped is still stored, since it may be shelved before they are kept again', async () => {
  const { last } = settled();
  const written = [];
  const journal = new Journal(async (writes) => void writes.forEach((write) => void written.push(write)), 15 * SECOND);
  const note = (seconds, versions) => {
    const assessedAt = iso(Date.parse(last.view.assessedAt) + seconds * SECOND);
    journal.noteAssessment({ ...last, events: [], view: { ...last.view, assessedAt, versions } });
  };
  const [current] = last.view.versions;
  journal.noteEvents(
    'other',
    Array.from({ length: 21_000 }, (_, key) => ({ key, event: {} })),
    0,
  );
  note(0, [current]);
  note(1, [{ ...current, phase: 'draining' }]);
  note(2, [{ ...current, phase: 'pruned' }]);
  note(3, []);
  await journal.commit();
  const phases = written.flatMap(({ table, build, body }) => (table === 'moments' && build ? body.phase : []));
  expect(phases).toEqual(['current', 'pruned']);
});

test('a start or a stall writes a large fleet at once, and that is not taken for a database that is away', async () => {
  const { last } = settled();
  const healths = [];
  const journal = new Journal(async (writes) => {
    for (const { table, build, body } of writes) if (table === 'moments' && !build) healths.push(body.health);
  }, 15 * SECOND);
  for (let index = 0; index < 5000; index++) {
    journal.noteAssessment({ ...last, events: [{ key: 'gap', event: {} }], view: { ...last.view, name: `w${index}` } });
  }
  await journal.commit();
  expect([healths.length, ...new Set(healths)]).toEqual([5000, 'healthy']);
});
