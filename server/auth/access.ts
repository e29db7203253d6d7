import { Scope, wholeScope } from '@/lib/api/scope';
import { clip, list } from '@/lib/format/text';
import { authPaths } from '@/lib/links/urls';
import type { AccessEntry } from '../config/access';
import type { Notice } from '../http/notice';
import type { Visitor } from './visitor';

/** The namespaces of every entry that matches. Null when none does. */
export function scopeOf({ groups, email }: Visitor, entries: AccessEntry[] | null): Scope | null {
  if (entries === null) return wholeScope();
  const theirs = new Set(groups);
  const namespaces = entries
    .filter((entry) => entry.groups.some((group) => theirs.has(group)) || (email && entry.emails.includes(email)))
    .flatMap((entry) => entry.namespaces);
  return namespaces.length > 0 ? new Scope([...new Set(namespaces)]) : null;
}

const MOST_NAMED = 20;

/** `names` may be only the first of `count`. */
export function listGroups(names: string[], count = names.length): string {
  const shown = names.slice(0, MOST_NAMED).map((name) => `“${clip(name, 200)}”`);
  return list(count > shown.length ? [...shown, `${count - shown.length} more`] : shown, Infinity);
}

/** It tells them about themselves, and nothing of the entries. */
export function noAccessNotice({ user, describe }: Visitor, basePath: string): Notice {
  return {
    status: 403,
    title: 'You have access to no namespace',
    lines: [
      `You are signed in as ${user.name}, and no entry of Rollcall’s access setting matches you.`,
      ...describe(),
      'Ask whoever runs this Rollcall to add one of your groups, or your address.',
      user.canSignOut
        ? 'If you have just joined a group, sign out and in again.'
        : 'To be someone else, sign out at the proxy in front of Rollcall.',
    ],
    links: [],
    ...(user.canSignOut && { button: { label: 'Sign out', url: basePath + authPaths.signOut } }),
  };
}
