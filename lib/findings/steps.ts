import type { NextStep } from '../views';
import type { Card } from './cards';

export function stepKey({ command, url, text }: NextStep): string {
  return command ?? url ?? text;
}

/** Each cause's first command comes first, because the cause is what gets mended. */
export function stepsOf({ lead, causes }: Card): NextStep[] {
  const first = causes.flatMap(({ nextSteps }) => nextSteps.find(({ command }) => command) ?? []);
  const steps = [...first, ...lead.nextSteps, ...causes.flatMap(({ nextSteps }) => nextSteps)];
  return [...new Map(steps.map((step) => [stepKey(step), step])).values()];
}
