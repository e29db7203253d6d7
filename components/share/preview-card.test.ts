import { ImageResponse } from 'next/og';
import { expect, it, onTestFinished, vi } from 'vitest';
import { drawable } from '@/lib/share/summary';
import { previewCard, previewSize } from './preview-card';

it('draws any text without asking the network for a font or an emoji', { timeout: 30_000 }, async () => {
  const asked = [];
  const { fetch } = globalThis;
  vi.stubGlobal('fetch', async (url) => {
    // The renderer loads its own WebAssembly this way.
    if (String(url).startsWith('data:')) return fetch(url);
    asked.push(url);
    throw new Error('No network');
  });
  onTestFinished(() => vi.unstubAllGlobals());
  const letters = Array.from({ length: 0x3000 }, (_, code) => drawable(String.fromCodePoint(code), 20));
  const kept = [...new Set(letters.join(''))].join('');
  const account = {
    name: '注文 🚀 #️⃣ é',
    health: 'critical',
    verdict: kept,
    facts: [{ term: 'Cause', text: 'ошибка ©'.repeat(50) }],
  };
  const png = await new ImageResponse(previewCard(account, { now: '2026-03-14T07:56:42Z' }), previewSize).arrayBuffer();
  expect(kept.length).toBeLessThan(140);
  expect(Buffer.from(png).toString('latin1', 1, 4)).toBe('PNG');
  expect(asked).toEqual([]);
});
