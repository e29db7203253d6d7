'use client';

import { usePathname, useSearchParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { useFetched } from '@/components/live/queries';
import { explainMissing } from '@/lib/fleet/missing';
import { uiUrl } from '@/lib/links/urls';
import { linksAt } from '@/lib/share/problem';
import { ProblemPage } from './problem-page';

export function NotFoundPage(): ReactNode {
  const path = usePathname();
  const at = useSearchParams().get('at');
  const { data } = useFetched<ReturnType<typeof explainMissing>>(uiUrl.missing(path));
  const { sentence, suggestions } = data ?? explainMissing(path, [], []);
  return <ProblemPage title="Not found" detail={sentence} links={linksAt(suggestions, at)} />;
}
