import { currentPage } from '../monitor/accessor';
import type { Pages } from './server';

/**
 * A Next page cannot answer 400, and its `notFound()` sends an empty body for scripts to fill.
 * So our pages draw their problems as content, and name a status that replaces Next's 200 here.
 */
export function withPageStatus(handle: Pages['handle']): Pages['handle'] {
  return (request, response) => {
    // Next's own navigation wants the content only.
    if (request.headers.rsc) return handle(request, response);
    const page = { status: 200 };
    let nextStatus = response.statusCode;
    Object.defineProperty(response, 'statusCode', {
      get: () => (nextStatus === 200 ? page.status : nextStatus),
      set: (status: number) => {
        nextStatus = status;
      },
    });
    return currentPage.run(page, () => handle(request, response));
  };
}
