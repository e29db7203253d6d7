'use client';

import type { ReactNode } from 'react';
import { useFresh } from '@/components/live/provider';
import { useLive } from '@/components/live/queries';
import { useFrozenAt } from '@/components/live/rendered';
import { iconPaths } from '@/components/ui/icon';
import { solidColors, tones } from '@/components/ui/status-styles';
import { served } from '@/lib/links/urls';
import { headline } from '@/lib/share/incident-summary';
import { utcText } from '@/lib/share/instant';
import type { Health } from '@/lib/views';

/** Inline, because it must change when the server is out of reach. */
function iconUrl(health: Health): string {
  const mark = `<path d="${iconPaths[tones[health].icon]}" fill="none" stroke="#fff" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"/>`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-2 -2 16 16"><rect x="-2" y="-2" width="16" height="16" rx="3.5" fill="${solidColors[health]}"/>${mark}</svg>`;
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

/** The tab's title and icon. React moves them into the head, and keeps them live. A page has one. */
export function Tab({ name, health }: { name: string; health?: Health }): ReactNode {
  const fresh = useFresh();
  const at = useFrozenAt();
  const { recording } = useLive('status');
  const subject = !health ? name : fresh ? headline({ health, name }) : `Offline: ${name}`;
  return (
    <>
      <title>{[subject, at && utcText(at), recording && 'Recording', 'Rollcall'].filter(Boolean).join(' · ')}</title>
      <link rel="icon" type="image/svg+xml" href={health ? iconUrl(fresh ? health : 'unknown') : served('/icon.svg')} />
    </>
  );
}
