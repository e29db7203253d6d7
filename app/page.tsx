import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { FleetPage } from '@/components/fleet/fleet-page';
import { getDashboard } from '@/server/monitor/accessor';
import { LivePage } from './live-page';

export const metadata: Metadata = { title: 'Fleet · Rollcall' };

export default function Page(): ReactNode {
  return (
    <LivePage subject="fleet" initial={[{ type: 'fleet', data: getDashboard().fleet() }]}>
      <FleetPage />
    </LivePage>
  );
}
