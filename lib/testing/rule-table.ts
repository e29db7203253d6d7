import { describe, expect, test } from 'vitest';
import type { RuleGroup } from '../findings/rule';
import { MINUTE } from '../format/time';
import { deploymentRules } from '../rules';
import type { Finding, Severity } from '../views';
import { settled, type World } from './world';

interface Case {
  /** By default, a settled `v1`. */
  from?: () => World;
  when(world: World): unknown;
  /** How long the world then runs. By default, past the startup grace and the hold time. */
  runMs?: number;
}

interface FiringCase extends Case {
  /** It must not fire for this long. */
  notBeforeMs?: number;
  is: Partial<Finding> & { severity: Severity };
  /** Each must be in its summary, impact, evidence or next steps. */
  says: (string | RegExp)[];
  /** Mends the fault. By default, that of the rule. */
  mend?(world: World): unknown;
}

interface RuleCases {
  fires: Record<string, FiringCase>;
  quiet: Record<string, Case>;
  mend(world: World): unknown;
}

const RUN_MS = 3.5 * MINUTE;

function wordsOf({ title, summary, impact, evidence, nextSteps }: Finding): string {
  const steps = nextSteps.flatMap(({ text, command, url }) => [text, command ?? url ?? []].flat());
  return [title, summary, impact, ...evidence.map(({ text }) => text), ...steps].join('\n');
}

function expectReadable(finding: Finding): void {
  expect(wordsOf(finding)).not.toMatch(/undefined|\bnull\b(?!})|NaN|\[object| {2}|\.\.$/m);
  expect(finding.impact).toMatch(/\.$/);
  expect(finding.evidence).not.toEqual([]);
  expect(finding.nextSteps).not.toEqual([]);
  for (const { text, at } of finding.evidence) if (at === null) expect(text).toMatch(/[.”]$/);
}

function rulesFired({ views }: World): string[] {
  return views.flatMap(({ findings }) => findings.map(({ rule }) => rule));
}

function testFiring(rule: string, firing: FiringCase, mend: RuleCases['mend']): void {
  const { from = settled, notBeforeMs = 0, runMs = RUN_MS } = firing;
  const world = from();
  firing.when(world);
  if (notBeforeMs > 0) expect(rulesFired(world.run(notBeforeMs))).not.toContain(rule);

  const finding = world.run(runMs - notBeforeMs).finding(rule) as Finding;
  expect(finding).toMatchObject({ ...firing.is, stale: false });
  expectReadable(finding);
  for (const words of firing.says) expect(wordsOf(finding)).toMatch(words);

  world.stopRollcall().skip(MINUTE).views.length = 0;
  for (const { findings } of world.startRollcall().run().views) {
    expect(
      findings.map(({ id }) => id),
      'stays open through a restart',
    ).toContain(finding.id);
  }
  expect(world.finding(rule)?.stale).toBe(false);

  (firing.mend ?? mend)(world);
  expect(world.run(30_000).finding(rule), 'clears').toBeUndefined();
}

/** Each firing case must also say the right things, survive a restart of Rollcall, and clear when mended. */
export function testRules(group: RuleGroup, table: Record<string, RuleCases>): void {
  test(`every rule of ${group} has cases that fire and cases that do not`, () => {
    const covered = Object.entries(table).filter(([, { fires, quiet }]) =>
      [fires, quiet].every((cases) => Object.keys(cases).length > 0),
    );
    const rules = deploymentRules.filter((rule) => rule.group === group);
    expect(covered.map(([id]) => id).sort()).toEqual(rules.map(({ id }) => id).sort());
  });
  describe.each(Object.entries(table))('%s', (rule, { fires, quiet, mend }) => {
    test.each(Object.entries(fires))('fires and clears: %s', (_, firing) => testFiring(rule, firing, mend));
    test.each(Object.entries(quiet))('does not fire: %s', (_, { from = settled, when, runMs = RUN_MS }) => {
      const world = from();
      when(world);
      expect(rulesFired(world.run(runMs))).not.toContain(rule);
    });
  });
}
