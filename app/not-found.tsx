import type { ReactNode } from 'react';
import { NotFoundPage } from '@/components/shell/not-found-page';
import { LivePage } from './live-page';

export default function NotFound(): ReactNode {
  return (
    <LivePage>
      <NotFoundPage />
    </LivePage>
  );
}
