import { json, readOnly, route } from '@/app/api/responses';
import { openApiDocument } from '@/lib/openapi';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';
export { readOnly as DELETE, readOnly as PATCH, readOnly as POST, readOnly as PUT };

export const GET = route(() => json(openApiDocument(getDashboard().publicUrl)));
