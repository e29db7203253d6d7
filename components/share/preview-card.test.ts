import { ImageResponse } from 'next/og';
import { createElement } from 'react';
import { expect, it, onTestFinished, vi } from 'vitest';
import { drawable, previewCard, previewSize } from './preview-card';

it('keeps the letters that the font has, and marks what it leaves out', () => {
  expect(drawable('Größe: ошибка in 注文 処理 🚀 Ĭ', 99)).toBe('Größe: ошибка in … I');
});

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
  const page = {
    name: '注文 🚀 #️⃣ é',
    health: 'critical',
    verdict: 'Nothing polls',
    facts: [{ term: 'Cause', text: 'ошибка ©'.repeat(50) }],
  };
  const card = previewCard(page, { now: '2026-03-14T07:56:42Z' });
  const all = createElement('div', { style: { display: 'flex' } }, card, kept);
  const png = await new ImageResponse(all, previewSize).arrayBuffer();
  expect(Buffer.from(png).toString('latin1', 1, 4)).toBe('PNG');
  expect(asked).toEqual([]);
});
