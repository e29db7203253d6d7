import type { ReactElement } from 'react';
import { solidColors, tones } from '@/components/ui/status-styles';
import { clip } from '@/lib/format/text';
import { RECORDING_NOTE } from '@/lib/share/incident-summary';
import { utcText } from '@/lib/share/instant';
import type { PageSummary, StatusView } from '@/lib/views';

export const previewSize = { width: 1200, height: 630 };

/** What the preview's font has. For any other letter, its renderer would ask the internet. */
const IN_FONT = /[ -~·“”‘’–—…À-ēĖ-īĮ-ķĹ-ľŁ-ňŐ-žƠơƯưȘ-țЀ-џҐґẠ-ỹ]/;

/** Other letters lose their accents. What still cannot be drawn is left out, with an ellipsis in its place. */
export function drawable(text: string, most: number): string {
  const letters = [...clip(text, most * 2).normalize('NFC')].flatMap((letter) =>
    IN_FONT.test(letter) ? [letter] : [...letter.normalize('NFKD').replace(/\p{M}/gu, '')],
  );
  const drawn = letters.map((letter) => (IN_FONT.test(letter) ? letter : '…')).join('');
  return clip(drawn.replace(/…( ?…)+/g, '…'), most);
}

/** The picture of a link preview. Its renderer knows flex boxes and inline styles only. */
export function previewCard(
  { name, health, verdict, facts }: PageSummary,
  { now, recording }: StatusView,
): ReactElement {
  const color = solidColors[health];
  const details = [
    ...facts.filter(({ term }) => ['Worst', 'Impact', 'Cause'].includes(term)).slice(0, 2),
    ...facts.filter(({ term }) => term === 'Comparison'),
  ];
  const column = { display: 'flex', flexDirection: 'column' } as const;
  return (
    <div
      style={{
        ...column,
        ...previewSize,
        padding: '52px 64px',
        background: '#fff',
        color: '#16191f',
        borderTop: `16px solid ${color}`,
        wordBreak: 'break-word',
      }}
    >
      <div style={{ display: 'flex', alignItems: 'center', gap: 24, fontSize: 36 }}>
        <div style={{ padding: '8px 24px', borderRadius: 14, background: color, color: '#fff', flexShrink: 0 }}>
          {tones[health].label}
        </div>
        <div style={{ flex: 1 }}>{drawable(name, 84)}</div>
      </div>
      <div style={{ ...column, flex: 1, gap: 18, marginTop: 32, overflow: 'hidden' }}>
        <div style={{ fontSize: verdict.length > 80 || details.length > 2 ? 42 : 54, lineHeight: 1.2 }}>
          {drawable(verdict, 140)}
        </div>
        {details.map(({ term, text }) => (
          <div key={term} style={{ fontSize: 28, color: '#586274' }}>
            {drawable(`${term}: ${text}`, 140)}
          </div>
        ))}
      </div>
      <div style={{ display: 'flex', justifyContent: 'space-between', fontSize: 28 }}>
        <div>{utcText(now)}</div>
        <div>{recording ? `Rollcall · ${RECORDING_NOTE}` : 'Rollcall'}</div>
      </div>
    </div>
  );
}
