import { z } from 'zod';
import { entry, listOf, name } from '@/lib/settings/values';
import { email, namespacePattern } from './values';

/** A session of someone in very many groups holds one bit for each, and must fit in a cookie. */
export const MOST_GROUPS = 5000;

const accessEntry = entry({
  groups: listOf(name).describe('groups whose members it matches, spelled exactly'),
  emails: listOf(email).describe('addresses that it matches, in any case'),
  namespaces: listOf(namespacePattern).describe('what they see: NAMESPACE or CLUSTER/NAMESPACE; * matches any text'),
}).superRefine(({ groups, emails, namespaces }, context) => {
  const refuse = (message: string): void => context.addIssue({ code: 'custom', message });
  if (groups.length + emails.length === 0) refuse('has an entry that matches nobody. Give it groups or emails.');
  if (namespaces.length === 0) refuse('has an entry that shows nothing. Give it namespaces, or "*" for all.');
});

/** Emails are in lower case. */
export type AccessEntry = z.output<typeof accessEntry>;

export function groupsNamedIn(entries: AccessEntry[]): string[] {
  return [...new Set(entries.flatMap(({ groups }) => groups))].sort();
}

/** Not `listOf`, whose default would make a setting that is left out an empty one. */
export const access = z
  .preprocess((entries) => [entries ?? []].flat(), z.array(accessEntry))
  .refine(({ length }) => length > 0, 'has no entry. Add one, or remove the key to let everyone see everything.')
  .refine((entries) => groupsNamedIn(entries).length <= MOST_GROUPS, `may name at most ${MOST_GROUPS} groups.`);
