import { once } from 'node:events';
import { type IncomingHttpHeaders, type OutgoingHttpHeaders, request } from 'node:http';
import { text } from 'node:stream/consumers';

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
}

/** Sends any header and follows no redirect. Of an event stream it reads only the first piece. */
export async function ask(url: string, headers: OutgoingHttpHeaders = {}, method = 'GET'): Promise<Answer> {
  const [response] = await once(request(url, { headers, method }).end(), 'response');
  const isStream = method === 'GET' && response.headers['content-type']?.startsWith('text/event-stream');
  const body = isStream ? String((await once(response, 'data'))[0]) : await text(response);
  if (isStream) response.destroy();
  return { status: response.statusCode, headers: response.headers, body };
}
