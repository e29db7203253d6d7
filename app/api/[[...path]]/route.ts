import { problem } from '@/app/api/responses';
import { apiUrl } from '@/lib/links/urls';

export const dynamic = 'force-dynamic';

export function GET(request: Request): Response {
  return problem(404, `The API has no ${new URL(request.url).pathname}. See ${apiUrl.openApi()} for its paths.`);
}
