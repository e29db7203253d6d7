import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { LivePage } from '@/app/live-page';
import { RuleList } from '@/components/rules/rule-list';
import { ruleReference, searchRules } from '@/lib/rules/reference';

export const metadata: Metadata = { title: 'Rules' };

export default async function Page({
  searchParams,
}: {
  searchParams: Promise<{ q?: string | string[] }>;
}): Promise<ReactNode> {
  const query = [(await searchParams).q ?? ''].flat().join(' ').trim();
  return (
    <LivePage>
      <RuleList query={query} rules={query ? searchRules(query) : ruleReference} />
    </LivePage>
  );
}
