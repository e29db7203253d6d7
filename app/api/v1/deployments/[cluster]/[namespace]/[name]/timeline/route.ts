import { json, respond, route } from '@/app/api/responses';
import { findDeployment, type Target } from '@/lib/share/lookup';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route<Target>(async (target, query) =>
  respond(await findDeployment(getDashboard(), target, query), ({ timeline }) => json(timeline)),
);
