import { Fragment, type ReactNode } from 'react';
import { PageLink } from '@/components/ui/links';
import { capitalise } from '@/lib/format/text';
import { pageUrl } from '@/lib/links/urls';
import type { RuleEntry } from '@/lib/rules/reference';

function ruleLinks(ids: string[]): ReactNode {
  return (
    ids.length > 0 && (
      <span className="flex flex-wrap gap-x-4">
        {ids.map((id) => (
          <PageLink key={id} href={pageUrl.rule(id)}>
            {id}
          </PageLink>
        ))}
      </span>
    )
  );
}

export function RulePage({ rule, causes }: { rule: RuleEntry; causes: string[] }): ReactNode {
  const facts = {
    'What it means': rule.meaning,
    'What to do': rule.mend,
    Severity: capitalise(rule.severity),
    'Possible causes': ruleLinks(causes),
    Explains: ruleLinks(rule.explains),
    'Also known as': rule.aliases.join(', '),
  };
  return (
    <>
      <div>
        <nav aria-label="Breadcrumb" className="note">
          <PageLink href={pageUrl.rules()} className="hover:text-ink hover:underline">
            Rules
          </PageLink>{' '}
          / {rule.group}
        </nav>
        <div className="flex flex-wrap items-center justify-between gap-2">
          <h1 className="title">{rule.id}</h1>
          <PageLink href={pageUrl.fleet({ q: rule.id })} className="button">
            See where it fires now
          </PageLink>
        </div>
        <p className="mt-1.5 text-base">{rule.firesWhen}</p>
      </div>
      <dl className="panel facts [--term:120px] max-sm:pt-1.5 sm:gap-y-3">
        {Object.entries(facts)
          .filter(([, value]) => value)
          .map(([term, value]) => (
            <Fragment key={term}>
              <dt>{term}</dt>
              <dd className="max-w-3xl">{value}</dd>
            </Fragment>
          ))}
      </dl>
    </>
  );
}
