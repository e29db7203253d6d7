import type { ReactNode } from 'react';
import { Chip } from '@/components/ui/chip';
import { type ComparedDeployment, comparisonHealth, verdictLabels } from '@/lib/fleet/comparison';
import type { Comparison } from '@/lib/views';

interface Props {
  deployment: ComparedDeployment;
  comparison: Comparison;
  title?: string;
}

export function VerdictChip({ deployment, comparison, title }: Props): ReactNode {
  return (
    <Chip tone={comparisonHealth(comparison, deployment)} data-comparison={comparison.verdict} title={title}>
      {verdictLabels[comparison.verdict]}
    </Chip>
  );
}
