import type { ReactNode } from 'react';
import { NotFoundPage } from '@/components/shell/rare-pages';
import { LivePage } from './live-page';

export default function NotFound(): ReactNode {
  return (
    <LivePage>
      <NotFoundPage />
    </LivePage>
  );
}
