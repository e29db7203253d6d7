import { delimiter, dirname } from 'node:path';
import { expect } from '@playwright/test';
import type { Finding, NextStep } from '@/lib/views';
import type { Lab } from '../lab/index';
import { type Form, forms } from './command-forms';

function suggestions(findings: Finding[]): { finding: Finding; command: string; form: Form; word: string }[] {
  const commands = findings.flatMap((finding) =>
    finding.nextSteps.flatMap(({ command }) => (command ? [[command, finding] as const] : [])),
  );
  return [...new Map(commands)].map(([command, finding]) => {
    const fromVerb = command.replace(/^(kubectl --context lab( -n \S+)?|temporal) /, '');
    const form = Object.values<Form[]>(forms)
      .flat()
      .find(({ is }) => is.test(fromVerb));
    if (!form) throw new Error(`${finding.rule} suggests a form that command-forms.ts lacks: ${command}`);
    return { finding, command, form, word: form.is.exec(fromVerb)?.[1] ?? '' };
  });
}

/** Runs suggested commands as someone on call does: pasted into a shell, unchanged. */
export class Terminal {
  private readonly proven = new Set<Form>();

  constructor(private readonly lab: Lab) {}

  /** Answers yes to a prompt. */
  async paste(command: string): Promise<{ code: number; output: string }> {
    const { sandbox, programs, kubeconfig } = this.lab;
    const PATH = [dirname(programs.kubectl), dirname(programs.temporal), process.env.PATH].join(delimiter);
    const shell = sandbox.spawn('sh', ['-c', command], { PATH, KUBECONFIG: kubeconfig });
    shell.end('y\n');
    return { code: await shell.exited, output: shell.output };
  }

  /** Runs every command that only reads. */
  async inspect(findings: Finding[]): Promise<void> {
    for (const each of suggestions(findings)) if (!each.form.mends) await this.prove(each);
  }

  /** Runs the one command that changes something. */
  async mend(findings: Finding[]): Promise<void> {
    const mends = suggestions(findings).filter(({ form }) => form.mends);
    expect(mends.map(({ command }) => command)).toHaveLength(1);
    for (const each of mends) await this.prove(each);
  }

  /** Runs the one command of each of these forms, in the order in which they are shown. They need not be a finding's. */
  async follow(nextSteps: NextStep[], ...wanted: Form[]): Promise<void> {
    const steps = suggestions([{ rule: 'A remedy', nextSteps } as Finding]).filter(({ form }) => wanted.includes(form));
    expect(steps.map(({ form }) => form.is.source)).toEqual(wanted.map(({ is }) => is.source));
    for (const each of steps) await this.prove(each);
  }

  expectProven(wanted: Form[]): void {
    const unproven = wanted.filter((form) => !this.proven.has(form));
    expect(
      unproven.map(({ is }) => is.source),
      'forms of command that no finding suggested',
    ).toEqual([]);
  }

  private async prove({ finding, command, form, word }: ReturnType<typeof suggestions>[number]): Promise<void> {
    const promised = await form.prints({ word, finding, command, lab: this.lab });
    const { code, output } = await this.paste(command);
    const message = `${finding.rule}: ${command}\n${output.slice(0, 500)}`;
    expect.soft(code, message).toBe(0);
    if (code === 0) for (const text of promised) expect.soft(output, message).toMatch(text);
    this.proven.add(form);
  }
}
