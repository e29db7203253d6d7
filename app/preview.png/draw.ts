import { LRUCache } from 'lru-cache';
import { ImageResponse } from 'next/og';
import { previewCard, previewSize } from '@/components/share/preview-card';
import { SECOND } from '@/lib/format/time';
import type { PageSummary, StatusView } from '@/lib/views';

const pictures = new LRUCache<string, Promise<ArrayBuffer>>({ max: 50, ttl: 30 * SECOND });

/**
 * A picture is kept under all that it says, so nobody is given one that they would not have been drawn. Only the time
 * on a live one may be earlier, and it said the same then.
 */
export function drawPreview(page: PageSummary, status: StatusView, at: string | null): Promise<ArrayBuffer> {
  const key = JSON.stringify(previewCard(page, { ...status, now: at ?? '' }));
  const known = pictures.get(key);
  if (known) return known;
  const drawn = new ImageResponse(previewCard(page, status), previewSize).arrayBuffer();
  pictures.set(key, drawn);
  drawn.catch(() => pictures.delete(key));
  return drawn;
}
