import { get } from 'node:http';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { apiUrl, uiUrl } from '@/lib/links/urls';
import type { StreamEvent, StreamSubject } from '@/lib/views';
import type { Dashboard } from './dashboard';

/** `overview` holds the query of a fleet page. */
type Subject = StreamSubject | { overview: string };

function pathOf(subject: Subject): string {
  return typeof subject === 'object' && 'overview' in subject
    ? uiUrl.overviewStream(subject.overview)
    : apiUrl.stream(subject);
}

/** An open event stream. The caller reads it, and destroys it. */
export function openStream({ url }: Dashboard, subject: Subject): Promise<Readable> {
  return new Promise((resolve, reject) => {
    get(url + pathOf(subject), { agent: false }, (response) => {
      response.on('error', () => {});
      if (response.statusCode === 200) resolve(response);
      else reject(new Error(`The stream was refused with ${response.statusCode}`));
    }).on('error', reject);
  });
}

export interface Viewer {
  heard: (StreamEvent & { at: number; bytes: number })[];
  close(): void;
}

export async function openViewer(dashboard: Dashboard, subject: Subject): Promise<Viewer> {
  const stream = await openStream(dashboard, subject);
  const heard: Viewer['heard'] = [];
  let type = '';
  createInterface({ input: stream })
    .on('error', () => {})
    .on('line', (line) => {
      if (line.startsWith('event: ')) type = line.slice('event: '.length);
      if (!line.startsWith('data: ')) return;
      const event = { type, data: JSON.parse(line.slice('data: '.length)) } as StreamEvent;
      heard.push({ ...event, at: Date.now(), bytes: Buffer.byteLength(line) });
    });
  return { heard, close: () => void stream.destroy() };
}
