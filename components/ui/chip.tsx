import type { ComponentProps, ReactNode } from 'react';
import type { Phase } from '@/lib/views';
import { Icon } from './icon';
import { phaseStyles, type Tone, tones } from './status-styles';

export function Chip({ tone, children, ...rest }: { tone: Tone } & ComponentProps<'span'>): ReactNode {
  const { label, icon, text, fill } = tones[tone];
  return (
    <span data-health={tone === 'info' ? undefined : tone} className={`chip ${text} ${fill}`} {...rest}>
      <Icon name={icon} />
      <span className="truncate">{children ?? label}</span>
    </span>
  );
}

export function PhaseMark({ phase, children }: { phase: Phase; children?: ReactNode }): ReactNode {
  return (
    <span className="text-muted">
      <span className={`mr-1.5 inline-block size-[9px] rounded-[2px] ${phaseStyles[phase].fill}`} />
      {children ?? phaseStyles[phase].label}
    </span>
  );
}
