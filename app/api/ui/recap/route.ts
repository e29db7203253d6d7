import { json, respond, route } from '@/app/api/responses';
import { findRecap } from '@/lib/activity/find-recap';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(async (_, query) => respond(await findRecap(getDashboard(), query), json));
