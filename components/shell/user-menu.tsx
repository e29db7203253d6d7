import type { ReactNode } from 'react';
import { useStreamRefusal } from '@/components/live/provider';
import { useRendered } from '@/components/live/rendered';
import { authPaths, served } from '@/lib/links/urls';

export function UserMenu(): ReactNode {
  const { user } = useRendered();
  const refusal = useStreamRefusal();
  if (!user || refusal === 'signed-out') return null;
  const title = `Signed in as ${user.name}`;
  return (
    <form method="post" action={served(authPaths.signOut)} className="flex shrink-0 items-center gap-2">
      <span title={title} className="note max-w-24 truncate sm:max-w-48">
        <span className="sr-only">Signed in as </span>
        {user.name}
      </span>
      {user.canSignOut && (
        <button type="submit" className="button">
          Sign out
        </button>
      )}
    </form>
  );
}
