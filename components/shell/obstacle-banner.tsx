import type { ReactNode } from 'react';
import { useObstacle } from '@/components/live/provider';
import { Icon } from '@/components/ui/icon';
import { limits } from '@/lib/limits';

/** Why a page that has lost its stream will not come back by waiting a moment. */
export function ObstacleBanner(): ReactNode {
  const obstacle = useObstacle();
  if (!obstacle) return null;
  return (
    <div
      role="alert"
      data-banner={obstacle}
      className="sticky top-0 z-40 flex flex-wrap items-center gap-x-4 gap-y-1.5 border-b border-warning bg-warning-soft px-4 py-2 text-warning sm:px-7"
    >
      <p>
        <Icon name="triangle" className="mr-2" />
        <strong>
          {obstacle === 'full' ? `Rollcall is at its limit of ${limits.viewers} viewers.` : 'Your session has ended.'}
        </strong>{' '}
        This page is not updating.
      </p>
      <button type="button" className="button primary" onClick={() => window.location.reload()}>
        {obstacle === 'full' ? 'Reload' : 'Sign in again'}
      </button>
    </div>
  );
}
