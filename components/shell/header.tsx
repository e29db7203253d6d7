import { usePathname } from 'next/navigation';
import { memo, type ReactNode } from 'react';
import { DisabledUntilHydrated } from '@/components/live/hydration';
import { useStreamRefusal } from '@/components/live/provider';
import { useRendered } from '@/components/live/rendered';
import { setZone, useZone } from '@/components/live/zone';
import { PageLink } from '@/components/ui/links';
import { authPaths, pageUrl, served } from '@/lib/links/urls';
import { LiveIndicator } from './live-indicator';
import { Search } from './search';

const sections = [
  { label: 'Fleet', url: pageUrl.fleet() },
  { label: 'Activity', url: pageUrl.activity() },
  { label: 'Platform', url: pageUrl.platform() },
  { label: 'Rules', url: pageUrl.rules() },
];

function UserMenu(): ReactNode {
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

export const Header = memo(function Header(): ReactNode {
  const path = usePathname();
  const zone = useZone();
  const active = sections.findLast(({ url }) => path.startsWith(url));
  return (
    <header className="flex flex-wrap items-center gap-x-3 gap-y-2.5 border-b border-line bg-surface px-3.5 py-2.5 sm:gap-x-5 sm:px-7">
      {/* On a narrow phone it would push the connection's state onto a line of its own. */}
      <PageLink href={pageUrl.fleet()} className="touch text-base font-bold max-[410px]:hidden">
        Rollcall
      </PageLink>
      <nav aria-label="Sections" className="mr-auto flex max-sm:-ml-1.5 sm:gap-5">
        {sections.map((section) => (
          <PageLink
            key={section.url}
            href={section.url}
            aria-current={section === active ? 'true' : undefined}
            className="touch py-0.5 text-center text-muted max-sm:px-1.5 hover:text-ink decoration-2 underline-offset-8 aria-[current]:text-ink aria-[current]:underline"
          >
            {section.label}
          </PageLink>
        ))}
      </nav>
      <LiveIndicator />
      <div className="relative flex w-full gap-2 md:w-auto">
        <DisabledUntilHydrated>
          <Search />
          <button
            type="button"
            className="button"
            title={`Show times in ${zone === 'UTC' ? 'local time' : 'UTC'}`}
            onClick={() => setZone(zone === 'UTC' ? 'Local' : 'UTC')}
          >
            {zone}
          </button>
        </DisabledUntilHydrated>
        <UserMenu />
      </div>
    </header>
  );
});
