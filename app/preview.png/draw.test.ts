import { expect, it } from 'vitest';
import { drawPreview } from './draw';

const page = { name: 'shop/orders', health: 'healthy', verdict: 'All is well', facts: [] };
const [now, later] = ['2026-03-14T07:56:42Z', '2026-03-14T07:56:43Z'];

it('draws a picture once, and again when it would say anything else', { timeout: 60_000 }, async () => {
  const live = await drawPreview(page, { now }, null);
  expect(await drawPreview({ ...page }, { now: later }, null)).toBe(live);
  const others = await Promise.all([
    drawPreview({ ...page, health: 'critical' }, { now }, null),
    drawPreview({ ...page, facts: [{ term: 'Cause', text: 'another deployment' }] }, { now }, null),
    drawPreview(page, { now }, now),
    drawPreview(page, { now: later }, later),
  ]);
  expect(new Set([live, ...others]).size).toBe(5);
});
