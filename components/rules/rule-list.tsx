import type { ReactNode } from 'react';
import { PageLink } from '@/components/ui/links';
import { Notice } from '@/components/ui/notice';
import { Panel } from '@/components/ui/panel';
import { list } from '@/lib/format/text';
import { pageUrl, served } from '@/lib/links/urls';
import type { RuleEntry } from '@/lib/rules/reference';

interface Props {
  query: string;
  /** The moment that its visitor is at, which a search keeps. */
  at: string | null;
  rules: RuleEntry[];
}

export function RuleList({ query, at, rules }: Props): ReactNode {
  const groups = [...new Set(rules.map(({ group }) => group))];
  return (
    <>
      <div className="flex flex-wrap items-end justify-between gap-3">
        <div>
          <h1 className="title">Rules</h1>
          <p className="mt-1 text-base">Every finding comes from one of these.</p>
        </div>
        <form action={served(pageUrl.rules())} className="flex gap-2 max-sm:w-full">
          {at && <input type="hidden" name="at" value={at} />}
          <input
            key={query}
            type="search"
            name="q"
            defaultValue={query}
            aria-label="Search the rules"
            placeholder="A rule or a symptom"
            className="h-[30px] min-w-0 flex-1 rounded-md border border-line bg-surface px-3 text-base placeholder:text-muted sm:w-64 sm:text-[13px]"
          />
          <button type="submit" className="button">
            Search
          </button>
        </form>
      </div>
      {rules.length === 0 && (
        <Notice state="empty" title={`No rule matches “${query}”`}>
          <p>
            Try fewer words, or <PageLink href={pageUrl.rules()}>see them all</PageLink>.
          </p>
        </Notice>
      )}
      {groups.map((group) => (
        <Panel key={group} title={group}>
          <ul className="rows">
            {rules
              .filter((rule) => rule.group === group)
              .map(({ id, aliases, firesWhen }) => (
                <li
                  key={id}
                  data-rule-entry={id}
                  className="grid grid-cols-1 gap-x-4 md:grid-cols-[240px_minmax(0,1fr)]"
                >
                  <div>
                    <PageLink href={pageUrl.rule(id)} className="link font-semibold">
                      {id}
                    </PageLink>
                    {aliases.length > 0 && <p className="note">Also {list(aliases)}</p>}
                  </div>
                  <p>{firesWhen}</p>
                </li>
              ))}
          </ul>
        </Panel>
      ))}
    </>
  );
}
