import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { LivePage } from '@/app/live-page';
import { PlatformPage } from '@/components/platform/platform-page';

export const metadata: Metadata = { title: 'Platform' };

export default function Page(): ReactNode {
  return (
    <LivePage>
      <PlatformPage />
    </LivePage>
  );
}
