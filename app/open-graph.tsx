import { headers } from 'next/headers';
import type { ReactNode } from 'react';
import { previewSize } from '@/components/share/preview-card';
import { filterQuery } from '@/lib/fleet/filter';
import { clip } from '@/lib/format/text';
import { atMoment, linkBase, pageUrl } from '@/lib/links/urls';
import { headline, RECORDING_NOTE } from '@/lib/share/incident-summary';
import { utcText } from '@/lib/share/instant';
import type { Found, Target } from '@/lib/share/lookup';
import type { FleetFilter, PageSummary } from '@/lib/views';
import { getDashboard } from '@/server/monitor/accessor';

interface Props {
  page: PageSummary;
  found: Found;
  /** None for the fleet. */
  target?: Target;
  /** The fleet's. */
  filter?: FleetFilter;
}

/** Plain tags, which React puts in the head. Next's metadata is streamed after the body to agents it does not know. */
export async function OpenGraph({ page, found: { at, status }, target, filter }: Props): Promise<ReactNode> {
  const base = linkBase(getDashboard().publicUrl, await headers());
  const description = `${clip(page.verdict, 300)} As of ${utcText(status.now)}.${status.recording ? ` ${RECORDING_NOTE}` : ''}`;
  const picture = pageUrl.preview(target, target?.buildId, at ? undefined : status.now, filter && filterQuery(filter));
  const tags = {
    type: 'website',
    site_name: 'Rollcall',
    title: headline(page),
    description,
    url: base + atMoment(page.path, at),
    image: base + atMoment(picture, at),
    'image:type': 'image/png',
    'image:width': String(previewSize.width),
    'image:height': String(previewSize.height),
    'image:alt': description,
  };
  return (
    <>
      <meta name="description" content={description} />
      <meta name="twitter:card" content="summary_large_image" />
      {Object.entries(tags).map(([name, content]) => (
        <meta key={name} property={`og:${name}`} content={content} />
      ))}
    </>
  );
}
