import type { ReactNode } from 'react';
import { statusPage } from '@/app/live-page';
import { queryOf, type RouteProps } from '@/app/page-props';
import { PlatformPage } from '@/components/platform/platform-page';

export default async function Page(props: RouteProps): Promise<ReactNode> {
  return statusPage(await queryOf(props), <PlatformPage />);
}
