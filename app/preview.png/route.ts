import { ImageResponse } from 'next/og';
import { respond, route } from '@/app/api/responses';
import { previewCard, previewSize } from '@/components/share/preview-card';
import { parseRefKey } from '@/lib/observation/ref';
import { type Account, deploymentAccount, fleetAccount } from '@/lib/share/account';
import { findFleet, findVerdict } from '@/lib/share/lookup';
import type { StatusView } from '@/lib/views';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

function picture(account: Account, status: StatusView): Response {
  return new ImageResponse(previewCard(account, status), { ...previewSize, headers: { 'Cache-Control': 'no-store' } });
}

export const GET = route(async (_, query) => {
  const key = query.get('deployment');
  const buildId = query.get('build') ?? undefined;
  if (key === null) {
    return respond(await findFleet(getDashboard(), query), ({ fleet, status }) =>
      picture(fleetAccount(fleet, status), status),
    );
  }
  const found = await findVerdict(getDashboard(), { ...parseRefKey(key), buildId }, query);
  return respond(found, ({ deployment, status }) => picture(deploymentAccount(deployment, buildId), status));
});
