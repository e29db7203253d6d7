import { json, respond, route } from '@/app/api/responses';
import { findActivity } from '@/lib/activity/find';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(async (_, query) => respond(await findActivity(getDashboard(), query), json));
