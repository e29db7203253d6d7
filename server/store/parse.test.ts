import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assess } from '@/lib/assess';
import { MINUTE } from '@/lib/format/time';
import { toMoment } from '@/lib/history/moments';
import { resumeAfterStop } from '@/lib/history/record';
import { unseen } from '@/lib/observation/unseen';
import { damaged, withPart } from '@/lib/testing/damage';
import { crashing, installed, judgeAt, managerPod, seen } from '@/lib/testing/platform';
import { drill } from '@/lib/testing/stories';
import { settled, World } from '@/lib/testing/world';
import { deploymentMomentSchema, parseFindings, parseMemory, verdictSchema } from './parse';

const runs = { seed: 7, numRuns: Number(process.env.ROLLCALL_PROPERTY_RUNS ?? 300) };
const asStored = (value) => JSON.parse(JSON.stringify(value));

const world = new World();
const assessments = [];
world.judge = (...facts) => {
  const assessment = assess(...facts);
  assessments.push(asStored(assessment));
  return assessment;
};
for (const step of drill(settled({}, world), 'status first')) step();
world.deploy('v3').start().gate({ status: 'Failed', failure: 'No invoice was written' });
world.build('v2').crashLoop().enqueue(3);
world.run(3 * MINUTE);
const { memory } = assessments.at(-1);

test('all that an assessment stores comes back whole', () => {
  for (const { memory, view } of assessments) {
    expect(parseMemory(memory)).toEqual({ memory, isDamaged: false });
    expect(verdictSchema.parse({ view, listed: true })).toEqual({ view, listed: true });
    expect(deploymentMomentSchema.parse(toMoment(view))).toEqual(toMoment(view));
  }
});

test.each([
  ['a field', ['gap'], { gap: null }],
  ['the JSON inside a field', ['reportedRouting'], { reportedRouting: null }],
  ['a list', ['pods'], { pods: [] }],
  ['a version', ['versions', '1', 'steps'], { versions: memory.versions.toSpliced(1, 1) }],
  ['a finding', ['findings', '0', 'finding', 'since'], { findings: memory.findings.slice(1) }],
])('damage to %s of a memory costs nothing else', (_, path, left) => {
  expect(parseMemory(withPart(memory, path, '{'))).toEqual({ memory: { ...memory, ...left }, isDamaged: true });
});

test('whatever is left of a damaged memory can be judged', () => {
  const { ref, settings, now } = world;
  fc.assert(
    fc.property(damaged(memory), (stored) => {
      const resumed = resumeAfterStop(parseMemory(stored).memory, now).memory;
      expect(assess(unseen(ref, 'failed'), resumed, settings, now).view.health).not.toBe('healthy');
      expect(() => assess(world.observe(), resumed, settings, now)).not.toThrow();
    }),
    runs,
  );
});

test("damage to one of a cluster's findings costs no other", () => {
  const assessment = asStored(judgeAt(installed('1.12.0', { pods: seen(managerPod('1.12.0', crashing)) })));
  const findings = assessment.memory;
  expect(findings).not.toEqual([]);
  expect(verdictSchema.parse({ assessment })).toEqual({ assessment });
  expect(parseFindings(findings)).toEqual({ findings, isDamaged: false });
  expect(parseFindings([{ key: 7 }, ...findings])).toEqual({ findings, isDamaged: true });
});
