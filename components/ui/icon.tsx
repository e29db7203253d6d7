import type { ReactNode } from 'react';

export const iconPaths = {
  cross: 'M2.5 2.5l7 7M9.5 2.5l-7 7',
  check: 'M1.8 6.6l2.8 2.7 5.6-6.6',
  triangle: 'M6 2l4.5 8h-9z',
  question: 'M3.8 4a2.2 2.2 0 1 1 3.3 1.9C6.4 6.3 6 6.6 6 7.5M6 10.2v.1',
  dash: 'M2.5 6h7',
  info: 'M6 5.5V10M6 2.3v.1',
  dot: 'M6 3.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z',
  ring: 'M6 2.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7z',
  clock: 'M6 1.2a4.8 4.8 0 1 0 0 9.6 4.8 4.8 0 0 0 0-9.6zM6 3.6V6l1.6 1.2',
  slashed: 'M6 1.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM9 3L3 9',
  lock: 'M2.5 5.5h7v5h-7zM4 5.5v-2a2 2 0 0 1 4 0v2',
  out: 'M3 9l6-6M4.5 3H9v4.5',
};
export type IconName = keyof typeof iconPaths;

export function Icon({ name, className = '' }: { name: IconName; className?: string }): ReactNode {
  return (
    <svg
      viewBox="0 0 12 12"
      aria-hidden="true"
      className={`inline-block size-[0.88em] shrink-0 ${className}`}
      fill={name === 'triangle' || name === 'dot' ? 'currentColor' : 'none'}
      stroke="currentColor"
      strokeWidth="1.5"
      strokeLinecap="round"
      strokeLinejoin="round"
    >
      <path d={iconPaths[name]} />
    </svg>
  );
}
