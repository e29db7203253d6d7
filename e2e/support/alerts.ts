import { spawnSync } from 'node:child_process';
import { ensurePromtool } from '../lab/host/programs';
import type { Lab } from '../lab/index';
import { scratchFile } from './chart';

/** An object among the arguments is passed as a YAML file. Throws with the output if it fails. */
export function promtool(lab: Lab, args: (string | object)[], input = ''): string {
  const program = ensurePromtool();
  if (!program) throw new Error('This test needs promtool, which comes with Prometheus. Put it on PATH.');
  const words = args.map((arg) => (typeof arg === 'string' ? arg : scratchFile(lab, arg)));
  const { status, stdout, stderr } = spawnSync(program, words, { input, encoding: 'utf8' });
  if (status !== 0) throw new Error(`promtool ${words.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout;
}

/** Runs promtool's unit tests, each at one sample a minute. */
export function testRules(lab: Lab, rules: object, tests: object[]): void {
  const each = tests.map((test) => ({ interval: '1m', ...test }));
  promtool(lab, ['test', 'rules', { rule_files: [scratchFile(lab, rules)], tests: each }]);
}

/** Feeds rules with `/metrics` as two replicas give it for ten minutes. Throws unless exactly these alerts fire. */
export function expectAlerts(lab: Lab, rules: object, job: string, metrics: string, alerts: object): void {
  const samples = [...metrics.matchAll(/^(rollcall_\w+)(?:\{(.*)\})? (\S+)$/gm)];
  const series = ['a', 'b'].flatMap((pod) =>
    samples.map(([, name, labels = '', value]) => ({
      series: `${name}{job="${job}",pod="${pod}",${labels}}`,
      values: `${value}+0x10`,
    })),
  );
  const expected = Object.entries(alerts).map(([alertname, exp_alerts]) => ({
    eval_time: '9m',
    alertname,
    exp_alerts,
  }));
  testRules(lab, rules, [{ input_series: series, alert_rule_test: expected }]);
}
