import { json, route } from '@/app/api/responses';
import { openApiDocument } from '@/lib/api/openapi';
import { basePath } from '@/lib/links/urls';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route(() => json(openApiDocument(getDashboard().publicUrl ?? (basePath || null))));
