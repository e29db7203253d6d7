'use client';

import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { useRuleNames } from '@/components/live/provider';
import { useFetchedFleet } from '@/components/live/queries';
import { explainMissing } from '@/lib/fleet/missing';
import { ProblemPage } from './problem-page';

export function NotFoundPage(): ReactNode {
  const { data: fleet } = useFetchedFleet(true);
  const { sentence, suggestions } = explainMissing(usePathname(), fleet?.deployments ?? [], useRuleNames());
  return <ProblemPage title="Not found" detail={sentence} links={suggestions} />;
}
