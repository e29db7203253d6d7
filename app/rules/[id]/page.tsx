import type { Metadata } from 'next';
import { notFound, redirect } from 'next/navigation';
import type { ReactNode } from 'react';
import { LivePage } from '@/app/live-page';
import { RulePage } from '@/components/rules/rule-page';
import { findRule, ruleReference } from '@/lib/rules/reference';
import { decodeSegment, pageUrl } from '@/lib/urls';

interface Props {
  params: Promise<{ id: string }>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  return { title: findRule(decodeSegment((await params).id))?.id ?? 'Not found' };
}

export default async function Page({ params }: Props): Promise<ReactNode> {
  const id = decodeSegment((await params).id);
  const rule = findRule(id) ?? notFound();
  if (rule.id !== id) redirect(pageUrl.rule(rule.id));
  const causes = ruleReference.filter(({ explains }) => explains.includes(rule.id));
  return (
    <LivePage>
      <RulePage rule={rule} causes={causes.map((cause) => cause.id)} />
    </LivePage>
  );
}
