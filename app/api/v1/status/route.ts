import { json, route } from '@/app/api/responses';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(() => json(getDashboard().status()));
