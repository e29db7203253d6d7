import type { ReactNode } from 'react';
import { statusPage } from '@/app/live-page';
import { queryOf, type RouteProps } from '@/app/page-props';
import { RuleList } from '@/components/rules/rule-list';
import { Tab } from '@/components/shell/tab';
import { ruleReference, searchRules } from '@/lib/rules/reference';

export default async function Page(props: RouteProps): Promise<ReactNode> {
  const query = await queryOf(props);
  const words = query.getAll('q').join(' ').trim();
  return statusPage(
    query,
    <>
      <Tab name="Rules" />
      <RuleList query={words} at={query.get('at')} rules={words ? searchRules(words) : ruleReference} />
    </>,
    { needsNoScripts: true },
  );
}
