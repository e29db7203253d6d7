import { json, route } from '@/app/api/responses';
import { explainMissing } from '@/lib/fleet/missing';
import { ruleReference } from '@/lib/rules/reference';
import { getDashboard } from '@/server/monitor/accessor';

export const dynamic = 'force-dynamic';

export const GET = route((_, query) =>
  json(explainMissing(query.get('path') ?? '', getDashboard().fleet().deployments, ruleReference)),
);
