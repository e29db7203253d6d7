import type { ReactNode } from 'react';
import { type Range, ranges } from '@/lib/timeline/axis';

const labels: Record<Range, string> = { fit: 'Fit', '1h': '1 h', '24h': '24 h', '30d': '30 d' };

export function RangeButtons({ range, onChoose }: { range: Range; onChoose: (range: Range) => void }): ReactNode {
  return (
    <span className="flex gap-1.5">
      {ranges.map((choice) => (
        <button
          key={choice}
          type="button"
          className="button"
          aria-pressed={choice === range}
          onClick={() => onChoose(choice)}
        >
          {labels[choice]}
        </button>
      ))}
    </span>
  );
}
