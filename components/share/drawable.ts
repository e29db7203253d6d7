import { clip } from '@/lib/format/text';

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
