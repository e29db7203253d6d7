import { expect, it } from 'vitest';
import { hasWork, workRows } from './work';

const workflows = { total: 1200, completed: 900, failed: 41, stuck: 0, retrying: 250, estimated: false };
const work = { workflows, workflowTasks: { processed: 51, failed: 0 }, activities: null };
const texts = (work) => workRows.map(({ read }) => read(work)?.text ?? null);

it('words each figure, and gives none for what was not measured', () => {
  expect(texts(work)).toEqual(['41 of 1,200', 'none', '250 of 1,200', '0 of 51', null]);
  expect(texts({ ...work, workflows: { ...workflows, stuck: null } })[1]).toBeNull();
  expect(texts({ ...work, workflows: null })).toEqual([null, null, null, '0 of 51', null]);
});

it('says which figures come from a sample', () => {
  expect(texts({ ...work, workflows: { ...workflows, estimated: true } }).slice(0, 3)).toEqual([
    '41 of 1,200',
    'none in a sample',
    'about 250 of 1,200',
  ]);
});

it('has work once any signal has counted some', () => {
  const idle = { ...work, workflows: { ...workflows, total: 0, retrying: 0 }, workflowTasks: null };
  expect([null, idle, { ...work, workflows: null }].map((work) => hasWork({ work }))).toEqual([false, false, true]);
});
