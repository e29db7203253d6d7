import { type Sentence, say } from '../format/sentence';
import type { Comparison, Health, Row } from '../views';
import { isAboutWork } from '../views/failing-work';

export const verdictLabels: Record<Comparison['verdict'], string> = {
  worse: 'Worse',
  alike: 'Alike',
  'too-early': 'Too early',
  unknown: 'Unknown',
};

export function describeComparison({ verdict, summary, summaryMarks }: Comparison): Sentence {
  return say`${verdictLabels[verdict]}. ${{ text: summary, marks: summaryMarks }}`;
}

/** Whether a page tells of this comparison: that of either build, or with no `buildId` the deployment's. */
export function isCompared(comparison: Comparison, buildId: string | undefined): boolean {
  return buildId === undefined || buildId === comparison.buildId || buildId === comparison.against;
}

export type ComparedDeployment = Pick<Row, 'comparison' | 'findings' | 'blind'>;

/** The colour of a verdict. Green is a claim about now, and two builds that both fail are alike too. */
export function comparisonHealth({ verdict, buildId }: Comparison, deployment: ComparedDeployment): Health {
  const isOpen = deployment.comparison?.buildId === buildId;
  const failing = deployment.findings.filter((finding) => isAboutWork(finding) && finding.severity !== 'info');
  if (verdict === 'worse')
    return failing.some((each) => each.buildId === buildId && each.severity === 'critical') ? 'critical' : 'warning';
  if (verdict !== 'alike') return 'unknown';
  return isOpen && failing.length === 0 && !deployment.blind ? 'healthy' : 'idle';
}
